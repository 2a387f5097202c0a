"""Built-in and user-defined methods."""
