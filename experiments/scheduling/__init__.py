"""Tasks, their order and their expected duration."""
