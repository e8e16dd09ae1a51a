"""One module for each subcommand, with an async `run(options)`."""
