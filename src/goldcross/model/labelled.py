"""A model's probabilities for some labelled images, and their form as a CSV table."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from goldcross.base.files import atomic, escape_formula, read_arrays, write_arrays
from goldcross.data.dataset import Dataset


@dataclass(frozen=True)
class LabelledPredictions:
    classes: list[str]
    task: str
    images: np.ndarray  # (images,) names
    groups: np.ndarray  # (images,)
    targets: np.ndarray  # (images, classes) bool
    probabilities: np.ndarray  # (images, classes)

    @classmethod
    def of(
        cls, dataset: Dataset, indices: np.ndarray, probabilities: np.ndarray
    ) -> LabelledPredictions:
        """`probabilities` has a row for each of the `indices`. Rows that hold NaN are left out."""
        is_known = np.isfinite(probabilities).all(axis=1)
        arrays = (own[indices[is_known]] for own in (dataset.image, dataset.group, dataset.targets))
        images, groups, targets = arrays
        return cls(dataset.classes, dataset.task, images, groups, targets, probabilities[is_known])

    def save(self, path: Path) -> None:
        write_arrays(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> LabelledPredictions:
        arrays = read_arrays(path)
        return cls(arrays.pop("classes").tolist(), str(arrays.pop("task")), **arrays)


def write_predictions(
    path: Path, parts: Sequence[tuple[LabelledPredictions, Mapping[str, str]]]
) -> None:
    """Write a row for each image: its name, its gold label, and a probability for each class.

    Each part comes with further columns, by their headers, which are the same for all its rows.
    """
    classes = list(dict.fromkeys(name for part, _ in parts for name in part.classes))
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(escape_formula, ["image", "label", *classes, *parts[0][1]]))
        for part, further in parts:
            for row in part.images.argsort():
                label = "|".join(np.array(part.classes)[part.targets[row]])
                texts = (f"{value:.7g}" for value in part.probabilities[row])
                by_class = dict(zip(part.classes, texts, strict=True))
                cells = [part.images[row], label, *(by_class.get(name, "") for name in classes)]
                writer.writerow(map(escape_formula, [*cells, *further.values()]))
