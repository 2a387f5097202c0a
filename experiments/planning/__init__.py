"""Validated options, and the cells that they request."""
