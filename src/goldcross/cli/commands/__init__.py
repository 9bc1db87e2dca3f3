"""One module for each subcommand of `goldcross`."""
