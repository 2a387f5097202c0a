"""Figure builders, and their renderer in figure.py."""
