"""`goldcross label`."""

from typing import TYPE_CHECKING, Annotated

import typer

from goldcross.cli.labelling import (
    AtRandom,
    DatasetName,
    Options,
    Study,
    embed_pool,
    open_study,
    say_conflicts,
)
from goldcross.cli.launch import Verbose, make_files, progress_and_errors

if TYPE_CHECKING:
    from goldcross.loop.queues import ReviewQueue
    from goldcross.loop.study import OpenStudy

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
    from goldcross.cli.growing_pool import grow_in_background, sample_sizes, with_pool
    from goldcross.loop.queues import PickQueue
    from goldcross.loop.session import Session
    from goldcross.page.server import opened_page

    arguments, later = [study, *(arguments or [])], list[int | None]()
    with progress_and_errors():
        opened = open_study(arguments, dataset)
        say_conflicts(opened)
        if note := opened.dataset.sample_note:
            print(note)
        if review:
            session = Session(_review_queue(opened, arguments, verbose=verbose))
        else:
            first, *later = sample_sizes(opened)
            opened = open_study(with_pool(arguments, first), dataset) if first else opened
            embed_pool(opened, with_pool(arguments, first), verbose=verbose)
            session = Session(PickQueue.of(opened, only_random=at_random))

    def use(larger: OpenStudy) -> None:
        session.switch_to(PickQueue.of(larger, only_random=at_random))

    with user_errors(), opened_page(session, port, browser=browser) as serve:
        grow_in_background(later, arguments, opened.data.name, use, verbose=verbose)
        serve()
    print(f"\nAll answers are saved. Next: goldcross fit {study}")
    end_process(0)  # Python's own shutdown would wait for the fit in the background.


def _review_queue(study: OpenStudy, arguments: list[str], *, verbose: bool) -> ReviewQueue:
    from goldcross.decision.case import can_be_scored
    from goldcross.loop.queues import ReviewQueue, read_suspects

    state, table = study.state(), study.plan.results / "audit.csv"
    # Conflicts can be settled even where they leave too few labels for an audit.
    if state.outcome.conflicts and not can_be_scored(state.dataset):
        return ReviewQueue(study, [])
    make_files([table], arguments, verbose=verbose)
    return ReviewQueue(study, read_suspects(table, study.data.name))
