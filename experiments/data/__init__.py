"""Data sets, masks and folds."""
