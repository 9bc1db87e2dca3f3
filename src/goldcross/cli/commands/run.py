"""`goldcross run`."""

from goldcross.cli.launch import Arguments, Verbose, run_workflow

PLACE = 6


def command(arguments: Arguments = None, verbose: Verbose = False) -> None:
    """Run a study to its report, on all cores, in the current folder."""
    run_workflow(arguments or [], verbose=verbose)
