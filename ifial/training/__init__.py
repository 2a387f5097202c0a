"""Training of stacked transformers."""
