"""One module for each `pa4` command, with `add_arguments(parser)` and `run(args)`."""
