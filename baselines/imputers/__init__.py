"""Baseline imputers."""
