"""The page that shows the user's own images, as the student sees them."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image

from goldcross.analysis.frames import select
from goldcross.base.records import Row
from goldcross.data.dataset import Dataset
from goldcross.report.render import data_url, render

_THUMBNAIL = (160, 160)
_MOST_PER_CLASS, _MOST_OF_ALL_CLASSES, _MOST_UNLABELLED = 14, 280, 42


@dataclass(frozen=True)
class _Sample:
    title: str
    total: int  # The number of images that the sample was taken from.
    images: list[Row]


@dataclass(frozen=True)
class _DatasetSection:
    name: str
    samples: list[_Sample]
    mistakes: dict[str, list[Row]]  # By labeler.


def gallery_page(
    study: str,
    datasets: Mapping[str, Dataset],
    pixels: Mapping[str, np.ndarray],
    mistakes: pd.DataFrame | None,
) -> str:
    """The content of `images.html`: a sample of each class, and each labeler's mistakes.

    Each array of `pixels` has shape (distinct images, size, size, 3).
    """
    sections = []
    for name, dataset in datasets.items():
        groups = () if mistakes is None else select(mistakes, {"dataset": name}).groupby("labeler")
        shown = {labeler: with_pictures(rows, dataset, pixels[name]) for labeler, rows in groups}
        sections.append(_DatasetSection(name, _samples(dataset, pixels[name]), shown))
    return render("images.html", study=study, datasets=sections)


def with_pictures(rows: pd.DataFrame, dataset: Dataset, pixels: np.ndarray) -> list[Row]:
    """Add to each row the `name` and a small `picture` of the image at its `position`."""
    pictures = _pictures(rows.position, dataset, pixels)
    return [row | picture for row, picture in zip(rows.to_dict("records"), pictures, strict=True)]


def _pictures(positions: Iterable[int], dataset: Dataset, pixels: np.ndarray) -> list[Row]:
    return [
        {"name": str(dataset.image[position]), "picture": _thumbnail(pixels[dataset.row[position]])}
        for position in positions
    ]


def _thumbnail(pixels: np.ndarray) -> str:
    picture, file = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail(_THUMBNAIL)
    picture.save(file, "png")
    return data_url(file.getvalue())


def _samples(dataset: Dataset, pixels: np.ndarray) -> list[_Sample]:
    per_class = max(1, min(_MOST_PER_CLASS, _MOST_OF_ALL_CLASSES // len(dataset.classes)))
    classes = zip(dataset.classes, dataset.targets.T, strict=True)
    sets = [
        *((name, members, per_class) for name, members in classes),
        ("Labelled with no class", dataset.labelled & ~dataset.targets.any(axis=1), per_class),
        ("Unlabelled", ~dataset.labelled, _MOST_UNLABELLED),
    ]
    # A data set sorts its images by their hashes, so the first few of a set are a random sample.
    return [
        _Sample(title, members.sum(), _pictures(np.flatnonzero(members)[:most], dataset, pixels))
        for title, members, most in sets
        if members.any()
    ]
