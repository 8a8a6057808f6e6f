"""The pmine command. One file a subcommand: parse, call the API, show."""
