"""`goldcross label`."""

from functools import partial
from typing import Annotated

import typer

from goldcross.cli.labelling import (
    AtRandom,
    DatasetName,
    Options,
    Study,
    embedded_pool,
    open_study,
    say_conflicts,
)
from goldcross.cli.launch import Verbose, make_files, progress_and_errors

PLACE = 1.2


def command(
    study: Study,
    arguments: Options = None,
    review: Annotated[
        bool, typer.Option("--review", help="Go through conflicts and the audit's suspects.")
    ] = False,
    at_random: AtRandom = False,
    dataset: DatasetName = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
    verbose: Verbose = False,
) -> None:
    """Label the images that teach the model most, on a local page."""
    from goldcross.base.process import end_process, user_errors
    from goldcross.decision.case import can_be_scored
    from goldcross.loop.queues import PickQueue, Queue, ReviewQueue, read_suspects
    from goldcross.loop.score import current_score
    from goldcross.loop.session import Session
    from goldcross.page.server import serve

    arguments = [study, *(arguments or [])]
    with progress_and_errors():
        opened = open_study(arguments, dataset)
        inputs, features = embedded_pool(opened, arguments, verbose=verbose)
        say_conflicts(opened)
        queue: Queue = PickQueue(opened, inputs, only_random=at_random)
        if review:
            suspects, table = [], opened.plan.results / "audit.csv"
            state = opened.state()
            # Conflicts can be settled even where they leave too few labels for an audit.
            if can_be_scored(state.dataset) or not state.outcome.conflicts:
                make_files([table], arguments, verbose=verbose)
                suspects = read_suspects(table, opened.data.name)
            queue = ReviewQueue(opened, suspects)
    scorer = partial(current_score, opened, inputs=inputs, features=features)
    with user_errors():
        serve(Session(opened, queue, scorer), port, {"review": review}, browser=browser)
    print(f"\nAll answers are saved. Next: goldcross fit {study}")
    end_process(0)  # Python's own shutdown would wait for the fit in the background.
