"""`goldcross predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from goldcross.cli.launch import progress_and_errors

PLACE = 4


def command(
    model: Annotated[Path, typer.Argument(help="A folder that `fit` wrote.")],
    images: Annotated[list[Path], typer.Argument(help="Images, folders or archives.")],
) -> None:
    """Apply a model to images, and print a CSV: the label, and a probability for each class."""
    from goldcross.model.predictions import print_predictions

    with progress_and_errors():
        print_predictions(model, images, sys.stdout)
