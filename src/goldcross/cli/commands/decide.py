"""`goldcross decide`."""

from typing import Annotated

import typer

from goldcross.cli.launch import Arguments, Verbose, run_goal

PLACE = 2


def command(
    arguments: Arguments = None,
    budget: Annotated[int | None, typer.Option(min=1, help="Forecast N more gold labels.")] = None,
    verbose: Verbose = False,
) -> None:
    """Give your model's AUC now and with more labels, and say if weak labels help a student."""
    settings = ["--config", f"budget={budget}"] if budget else []
    run_goal("decide", [*(arguments or []), *settings], verbose=verbose)
