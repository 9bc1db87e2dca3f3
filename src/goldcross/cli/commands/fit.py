"""`goldcross fit`."""

from goldcross.cli.launch import Arguments, Verbose, run_goal

PLACE = 3


def command(arguments: Arguments = None, verbose: Verbose = False) -> None:
    """Pick the best method, train a student with it, and export the model."""
    run_goal("fit", arguments or [], verbose=verbose)
