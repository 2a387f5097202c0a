"""Tuning and scoring of one cell."""
