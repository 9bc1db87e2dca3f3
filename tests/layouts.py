"""Small sets of images and tables, in the working folder, and what goldcross makes of them."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import save_picture
from PIL import Image

from goldcross.data.intake import take_in
from goldcross.data.sources import Source
from goldcross.study.schema import Data

CLASSES = ("benign", "malignant")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def smooth(rng, size=32):
    """A colour picture that resembles no other."""
    coarse = Image.fromarray(rng.integers(20, 236, (5, 5, 3), np.uint8))
    return np.asarray(coarse.resize((size, size), Image.Resampling.BICUBIC))


def another_view(rng, pixels, difference=0.25):
    """Alike, as two images of one patient are, but no copy."""
    return ((1 - difference) * pixels + difference * smooth(rng, len(pixels))).astype(np.uint8)


def write_images(names, root="images", seed=0):
    rng, names = np.random.default_rng(seed), list(names)
    for name in names:
        save_picture(Path(root, name), smooth(rng))
    return names


def numbered(count=24, pattern="img_{:02}.png"):
    return write_images([pattern.format(number) for number in range(1, count + 1)])


def write_patients(pattern, patients=24, views=3, seed=0, difference=0.25):
    """Rows of (image, label, patient, view). Each patient's label is a coin flip."""
    rng, rows = np.random.default_rng(seed), []
    numbers = iter(rng.permutation(9000) + 1000)
    for patient, label in enumerate(rng.permutation(np.resize(CLASSES, patients)).tolist(), 1):
        base = smooth(rng)
        for view in range(1, views + 1):
            name = pattern.format(patient=patient, view=view, label=label, number=next(numbers))
            save_picture(Path("images", name), another_view(rng, base, difference))
            rows.append((name, label, patient, view))
    return rows


def write_table(header, rows, path="gold.csv", encoding="utf-8", **dialect):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def in_turn(names, classes=CLASSES):
    return [(name, classes[number % len(classes)]) for number, name in enumerate(names)]


def intake(*tables, images="images", **settings):
    first, *more = tables or [None]
    data = Data(images=images, labels=first, **settings)
    return take_in(data.label_settings, Source(images, "cache"), first, more)


def read(*tables, **settings):
    return intake(*tables, **settings).dataset


def notes_of(dataset, kind=None):
    return [note.text for note in dataset.notes if kind in (None, note.kind)]


def labels_by_image(dataset):
    names, rows = np.array(dataset.classes), zip(dataset.image, dataset.targets, strict=True)
    found = {str(image): "|".join(names[row]) for image, row in rows}
    return {image: found[image] for image in dataset.image[dataset.labelled]}


def counts(dataset):
    return dict(zip(dataset.classes, dataset.targets.sum(axis=0).tolist(), strict=True))


def group_sizes(dataset):
    """How many groups have each size."""
    return dict(Counter(Counter(dataset.group.tolist()).values()))
