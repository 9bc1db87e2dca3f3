"""Find copies of one picture: saved in another format, compressed, resized, flipped or turned."""

import numpy as np
from scipy.fft import dctn

from goldcross.base.files import read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.core.twins import nearest_neighbours, pairs_before_a_gap
from goldcross.data.survey import THUMBNAIL_SIDE, Survey

# Two pictures are copies if the difference between their thumbnails is at most these shares of
# their contrast, and of the distance to the next most similar picture.
_MOST_DIFFERENCE, _GAP = 0.2, 0.4
_LEAST_CONTRAST = 1.5  # In grey levels. Blank pictures all look alike without being copies.
_PAIRS_AT_ONCE = 4096


def near_copies(survey: Survey, images: list[str]) -> np.ndarray:
    """(pairs, 2) positions in `images` that show the same picture. The result is cached.

    The `images` must all be readable, and no two may have identical pixels.
    """
    records = survey.of(images)
    key = fingerprint(records["digest"], _MOST_DIFFERENCE, _GAP, _LEAST_CONTRAST)
    if survey.cache and (cached := survey.cache / f"copies-{key}.npz").exists():
        return read_arrays(cached)["pairs"]
    pairs = similar_thumbnails(records["grey"])
    if survey.cache:
        write_arrays(cached, pairs=pairs)
    return pairs


def similar_thumbnails(thumbnails: np.ndarray) -> np.ndarray:
    """(pairs, 2) positions of copies, among grey thumbnails of shape (images, side, side)."""
    values: np.ndarray = thumbnails.astype(np.float32)
    values -= values.mean(axis=(1, 2), keepdims=True)
    contrast = values.std(axis=(1, 2))
    usable = np.flatnonzero(contrast >= _LEAST_CONTRAST)
    if len(usable) < 3:
        return np.empty((0, 2), int)
    values = values[usable]
    values /= THUMBNAIL_SIDE * contrast[usable].reshape(-1, 1, 1)
    neighbours = nearest_neighbours(_orientation_free(values))
    pairs = pairs_before_a_gap(*neighbours, _GAP, _MOST_DIFFERENCE)
    parts = np.split(pairs, range(_PAIRS_AT_ONCE, len(pairs), _PAIRS_AT_ONCE))
    differences = np.concatenate([_difference(values, part) for part in parts])
    close: np.ndarray = pairs[differences <= _MOST_DIFFERENCE]
    return usable[close]


def _orientation_free(values: np.ndarray) -> np.ndarray:
    """(images, side * side) features that stay the same when a picture is flipped or turned.

    A flip changes only the signs of the cosine coefficients, and a turn also transposes them.
    """
    sizes = np.abs(dctn(values, axes=(1, 2), norm="ortho"))
    above, turned = np.triu(np.ones(values.shape[1:], bool)), sizes.transpose(0, 2, 1)
    larger, smaller = np.maximum(sizes, turned), np.minimum(sizes, turned)
    return np.where(above, larger, smaller).reshape(len(values), -1)


def _difference(values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(pairs,) distances between the thumbnails, in the closest of the eight orientations."""
    first, second = values[pairs[:, 0]], values[pairs[:, 1]]
    turned = (np.rot90(one, n, (1, 2)) for one in (second, second[:, ::-1]) for n in range(4))
    return np.min([np.linalg.norm(first - other, axis=(1, 2)) for other in turned], axis=0)
