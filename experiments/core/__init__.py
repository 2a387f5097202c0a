"""Value types, keys and errors."""
