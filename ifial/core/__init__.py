"""Estimator base classes, table encoding and devices."""
