"""The options, files and printing that several subcommands use."""
