"""`goldcross search`."""

import sys
from functools import partial
from typing import Annotated

import typer

from goldcross.base.errors import StudyError
from goldcross.cli.launch import Arguments, Verbose, make_files, progress_and_errors, read_plan

PLACE = 7
_LINES_FOR_THE_ANSWER = 20  # Off a terminal. Each round has printed a line before it.


def command(
    arguments: Arguments = None,
    width: Annotated[
        float, typer.Option(min=1, help="Stop once the interval's ends are within this factor.")
    ] = 4,
    verbose: Verbose = False,
) -> None:
    """Find a grid's crossover, and train only the cells that narrow it."""
    from goldcross.runs.search import search
    from goldcross.runs.terminal import shortened

    arguments = arguments or []
    if {"-n", "--dry-run", "--dryrun"} & set(arguments):
        sys.exit("Error: each round of a search needs the last one's cells. Try `run -n`.")
    with progress_and_errors():
        plan = read_plan("search", arguments)
        if "search_start" not in plan.jobs:
            raise StudyError(
                "No cell mixes gold labels with those of a model or a score file, so there is no "
                "crossover to search for. `goldcross run` trains the whole grid."
            )
        answer = search(plan, width, partial(make_files, arguments=arguments, verbose=verbose))
        print(
            shortened(f"\n{answer}", _LINES_FOR_THE_ANSWER, plan.results / "search.csv", sys.stdout)
        )
