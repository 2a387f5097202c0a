"""Tables, figures and statistics. A builder in tables/ or figures/ is named in registry.py."""
