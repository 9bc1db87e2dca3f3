"""`goldcross audit`."""

from goldcross.cli.launch import Arguments, Verbose, run_goal

PLACE = 5


def command(arguments: Arguments = None, verbose: Verbose = False) -> None:
    """Rank the gold and weak labels that are likeliest to be wrong, and measure each labeler."""
    run_goal("audit", arguments or [], verbose=verbose)
