"""Synthetic images and scores. Timings depend on the size of an image, hardly on its content."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from goldcross.base.files import write_json

_NOISE = 1.4  # The standard deviation of the noise in a labeler's logits. The signal is 1.


def write_arrays_of_images(path, train, test, size):
    """Write an .npz file of random pixels, in which class 1 is a little brighter."""
    rng, arrays = np.random.default_rng(0), {}
    for split, count in {"train": train, "test": test}.items():
        labels = arrays[f"{split}_labels"] = rng.integers(2, size=count)
        arrays[f"{split}_images"] = rng.integers(200, size=(count, size, size, 3), dtype=np.uint8)
        lift = 10 * labels + rng.integers(20, size=count)
        arrays[f"{split}_images"] += lift.astype(np.uint8)[:, None, None, None]
    np.savez(path, **arrays)
    return path


def write_jpegs(folder, count, width, height, quality=90, kinds=20):
    """Write JPEGs that have detail at every scale, as photos do, in a folder for each of 2 classes.

    Only `kinds` different pictures are made. Extra bytes at the end make every file unique. The
    copies of a picture stay on one side of the split, so a test split needs many kinds.
    """
    rng, contents = np.random.default_rng(0), []
    for _ in range(min(count, kinds)):
        layers = (
            Image.fromarray(rng.integers(256, size=(height // s, width // s, 3), dtype=np.uint8))
            for s in (1, 4, 16, 64)
        )
        shown = [layer.resize((width, height), Image.Resampling.BICUBIC) for layer in layers]
        picture = np.average(shown, axis=0, weights=[1, 2, 4, 8]).astype(np.uint8)
        Image.fromarray(picture).save(file := io.BytesIO(), "jpeg", quality=quality)
        contents.append(file.getvalue())
    for number in range(count):
        path = Path(folder, f"class-{number % 2}", f"{number:06}.jpg")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[number % kinds] + path.name.encode())


def noisy_scores(targets):
    """The scores of a labeler that is often wrong, of shape (images, classes)."""
    scores = np.exp(targets + np.random.default_rng(0).normal(0, _NOISE, targets.shape))
    return scores / scores.sum(axis=1, keepdims=True)


def write_study(dataset, experiment, training=None):
    """Write study.yaml. It is written as JSON, which is valid YAML."""
    # The search for groups is off, because the baselines have none and synthetic images repeat.
    study = {
        "datasets": {"data": dataset | {"find_groups": False}},
        "experiments": {"main": experiment},
    }
    write_json("study.yaml", study | {"training": training or {}})
