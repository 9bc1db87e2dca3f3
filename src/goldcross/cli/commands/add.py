"""`goldcross add`."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

from goldcross.base.errors import counted
from goldcross.cli.labelling import DatasetName, Options, Study, open_study, say_conflicts
from goldcross.cli.launch import progress_and_errors

PLACE = 1.6


def command(
    study: Study,
    file: Annotated[
        Path, typer.Argument(help="The filled sheet, the page's CSV, or Label Studio's export.")
    ],
    arguments: Options = None,
    who: Annotated[
        str | None, typer.Option(help="The expert. By default, the name in the file, or yours.")
    ] = None,
    dataset: DatasetName = None,
) -> None:
    """Take in the answers to a batch that `next` wrote."""
    from goldcross.loop.returned import add_answers

    with progress_and_errors():
        opened = open_study([study, *(arguments or [])], dataset)
        added = add_answers(opened, file, who, getpass.getuser())
        unsure = f", {added.unsure:,} of them unsure" if added.unsure else ""
        print(f"Added {counted(added.new, 'answer')} to {opened.answers.path}{unsure}.")
        for number, what in ((added.known, "Added before"), (added.empty, "Left empty")):
            if number:
                print(f"{what}: {counted(number, 'row')}.")
        state = opened.state()
        labels, out = len(state.dataset.labelled_in("train")), len(state.out)
        print(
            f"The study has {counted(labels, 'gold label')}, and {counted(out, 'image')} still out."
        )
        say_conflicts(opened)
