"""`goldcross prepare`."""

from goldcross.cli.launch import Arguments, Verbose, run_workflow

PLACE = 10


def command(arguments: Arguments = None, verbose: Verbose = False) -> None:
    """Fetch a study's data, its weights and with `--sdm conda` its environments, to run offline."""
    run_workflow(arguments or [], verbose=verbose, target="prepare")
