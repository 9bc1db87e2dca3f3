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
    """Say whether to use the weak labels, how sure that is, and what more gold would buy."""
    settings = ["--config", f"budget={budget}"] if budget else []
    run_goal("decide", [*(arguments or []), *settings], verbose=verbose)
