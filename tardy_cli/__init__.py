"""The `tardy` command, one module a subcommand."""
