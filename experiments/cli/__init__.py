"""The `ifial` command and its subcommands."""
