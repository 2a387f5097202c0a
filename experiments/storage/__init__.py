"""The result store and the score files."""
