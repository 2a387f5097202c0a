"""Table builders, and their renderer in table.py."""
