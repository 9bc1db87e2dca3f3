"""`goldcross predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from goldcross.cli.launch import progress_and_errors

PLACE = 4

Model = Annotated[Path, typer.Argument(help="A folder that `fit` wrote.")]
Embeddings = Annotated[
    list[Path] | None,
    typer.Option(help="The images' .npz file, for each encoder that was computed elsewhere."),
]


def command(
    model: Model,
    images: Annotated[list[Path], typer.Argument(help="Images, folders or archives.")],
    embeddings: Embeddings = None,
) -> None:
    """Apply a model to images, and print a CSV: the label, and a probability for each class."""
    from goldcross.encoders.given_embeddings import embeddings_from
    from goldcross.model.exported import ExportedModel
    from goldcross.model.predictions import print_predictions

    with progress_and_errors():
        exported = ExportedModel(model)
        embed = embeddings_from(embeddings or [], exported.settings.embedding_widths)
        print_predictions(exported, images, sys.stdout, embed)
