"""`goldcross report`."""

from goldcross.cli.launch import Arguments, Verbose, run_workflow

PLACE = 9


def command(arguments: Arguments = None, verbose: Verbose = False) -> None:
    """Report on the cells that are finished so far, even while the study runs."""
    run_workflow([*(arguments or []), "--nolock", "--config", "only=finished"], verbose=verbose)
