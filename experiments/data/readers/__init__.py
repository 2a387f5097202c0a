"""One module per file format. A new format needs a module here and an entry in `registry`."""
