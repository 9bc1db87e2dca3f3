"""Time the decoding of large JPEGs into a student's pixels, against a Pillow loop."""

import shutil
from pathlib import Path

import numpy as np
from standins import write_jpegs, write_study
from timing import BASELINES, python, show, show_ratio, workflow

from goldcross.data.dataset import Dataset

_SIZE = 224
_SETS = [(3000, 1024, 1024), (300, 4000, 3000)]  # The number of images, their width and height.


def preparing(options):
    write_study({"images": "images", "size": _SIZE}, {"gold": 10, "weak": 0, "seeds": 1})
    for count, width, height in _SETS:
        shutil.rmtree("images", ignore_errors=True)
        write_jpegs("images", count, width, height)
        theirs, ours = [], []
        for _ in range(options.rounds):
            theirs.append(python(BASELINES / "resize.py", "images", _SIZE, "pixels.npy"))
            for made in ("results", "resources"):
                shutil.rmtree(made, ignore_errors=True)
            ours.append(workflow("--until", "pixels"))
        show_ratio(f"Against a Pillow loop, on {count:,} of {width} x {height}", theirs, ours)
        show("Time, goldcross", ours, "s", 1)
        show("Mean difference, over 20 images", _differences(), "of 255")


def _differences():
    (labels,), (pixels,) = (
        Path("results").glob("*/work/labels/*"),
        Path().glob("resources/pixels/*"),
    )
    dataset = Dataset.load(labels)
    rows = dataset.row[dataset.image.argsort()[:20]]
    ours, theirs = np.load(pixels, mmap_mode="r")[rows], np.load("pixels.npy", mmap_mode="r")[:20]
    return np.abs(ours.astype(int) - theirs).mean(axis=(1, 2, 3))
