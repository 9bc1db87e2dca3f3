"""Apply an exported model to new images, prepared just as its training images were."""

import csv
import os
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.files import escape_formula
from goldcross.base.logs import log, progress
from goldcross.data.decode import decode_images
from goldcross.data.index import Index, index_images
from goldcross.data.sources import Source
from goldcross.model.exported import ExportedModel

_BATCH = 16

# Finds the embeddings that were computed elsewhere for these images of a source, by their names.
type Embed = Callable[[Source, Index], dict[str, np.ndarray]]


class Prediction(NamedTuple):
    probabilities: np.ndarray  # (classes,)
    unlike_pool: bool | None  # None if the model cannot tell, as a student cannot.


def print_predictions(
    model: ExportedModel, places: list[Path], output: TextIO, embed: Embed | None = None
) -> None:
    """Print a CSV with a row for each image. Nothing is printed unless all images can be read."""
    if embed and len(places) > 1:
        raise StudyError("With --embeddings, give the images as one folder or archive.")
    rows = list[tuple[str, Prediction]]()
    for place in places:
        require_images(place)
        with tempfile.TemporaryDirectory() as scratch:
            source = Source(place, scratch)
            found = predict_images(model, source, index_images(source), embed)
        for name in sorted(found):
            # An image is named as a label table would name it. With several folders or archives,
            # such names could repeat, so the whole path is given.
            whole = place if place.name == name and place.is_file() else place / name
            rows.append((name if len(places) == 1 else str(whole), found[name]))
    last = [] if model.settings.unusual_above is None else ["unlike_pool"]
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(escape_formula, ["image", "label", *model.settings.classes, *last]))
    for name, (probabilities, unlike_pool) in rows:
        texts = map(escape_formula, [name, model.label(probabilities)])
        numbers = (f"{value:.7g}" for value in probabilities)
        writer.writerow([*texts, *numbers, *([unlike_pool] if last else [])])
    if count := sum(bool(own.unlike_pool) for _, own in rows):
        log.warning(
            "Unlike the pool that the model was made from: %s of %s images. Trust those "
            "predictions less. The column unlike_pool marks them.",
            f"{count:,}",
            f"{len(rows):,}",
        )


def require_images(place: Path) -> None:
    if not place.exists():
        raise StudyError(f"{place}: does not exist. Give images, or a folder or archive of them.")


def predict_images(
    model: ExportedModel, source: Source, index: Index, embed: Embed | None = None
) -> dict[str, Prediction]:
    """The prediction for each image of the `index`, by its name."""
    given, limit = embed(source, index) if embed else None, model.settings.unusual_above
    if model.settings.size:
        pictures = decode_images(source, index, model.prepare, workers=os.process_cpu_count() or 1)
    else:
        pictures = ((name, np.empty(0)) for name in index)
    shown, found = progress(pictures, len(index), "Predicting, image"), dict[str, Prediction]()
    while batch := list(islice(shown, _BATCH)):
        names, pixels = zip(*batch, strict=True)
        outputs = model.outputs(
            np.stack(pixels) if model.settings.size else None,
            np.stack([given[name] for name in names]) if given else None,
        )
        unlike = [None] * len(names) if limit is None else (outputs["novelty"] > limit).tolist()
        for name, *row in zip(names, outputs["probabilities"], unlike, strict=True):
            found[name] = Prediction(*row)
    return found
