"""Apply an exported model to new images, prepared just as its training images were."""

import csv
import os
import tempfile
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.files import escape_formula
from goldcross.base.logs import progress
from goldcross.data.decode import decode_images
from goldcross.data.index import index_images
from goldcross.data.sources import Source
from goldcross.model.exported import ExportedModel

_BATCH = 16


def print_predictions(folder: Path, places: list[Path], output: TextIO) -> None:
    """Print a CSV with a row for each image. Nothing is printed unless all images can be read."""
    model, rows = ExportedModel(folder), list[tuple[str, np.ndarray]]()
    for place in places:
        if not place.exists():
            raise StudyError(
                f"{place}: does not exist. Give images, or a folder or archive of them."
            )
        for name, probabilities in sorted(_predict(model, place).items()):
            # An image is named as a label table would name it. With several folders or archives,
            # such names could repeat, so the whole path is given.
            whole = place if place.name == name and place.is_file() else place / name
            rows.append((name if len(places) == 1 else str(whole), probabilities))
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(escape_formula, ["image", "label", *model.settings.classes]))
    for name, probabilities in rows:
        texts = map(escape_formula, [name, model.label(probabilities)])
        writer.writerow([*texts, *(f"{value:.7g}" for value in probabilities)])


def _predict(model: ExportedModel, place: Path) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    with tempfile.TemporaryDirectory() as scratch:
        source = Source(place, scratch)
        index, workers = index_images(source), os.process_cpu_count() or 1
        pictures = decode_images(source, index, model.prepare, workers=workers)
        shown = progress(pictures, len(index), "Predicting, image")
        while batch := list(islice(shown, _BATCH)):
            names, pixels = zip(*batch, strict=True)
            found |= zip(names, model.probabilities(np.stack(pixels)), strict=True)
    return found
