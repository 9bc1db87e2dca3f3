"""Splits compare files. One picture that was saved in two ways is found here, by its pixels."""

import hashlib

import numpy as np

from goldcross.data.dataset import Dataset

_JPEG_SUFFIXES = (".jpg", ".jpeg", ".jfif")
_THUMBNAIL_SIDE = 16
_MOST_DIFFERENCE = 0.03  # Between two thumbnails of one picture, as a share of their contrast.
_ROWS_AT_ONCE = 256


def copies(dataset: Dataset, pixels: np.ndarray, images: np.ndarray, of: np.ndarray) -> np.ndarray:
    """Those of `images` that show the same picture as one of `of`."""
    ours, theirs = dataset.row[images], dataset.row[of]
    found = _identical(np.asarray(pixels), ours, theirs)
    # A JPEG's pixels are only close to those of its lossless form.
    our_jpegs, their_jpegs = (_are_jpegs(dataset.image[chosen]) for chosen in (images, of))
    for kind in (True, False):
        own, other = our_jpegs == kind, their_jpegs != kind
        if own.any() and other.any():
            found[own] |= _alike(pixels, ours[own], theirs[other])
    return images[found]


def _are_jpegs(names: np.ndarray) -> np.ndarray:
    return np.array([name.lower().endswith(_JPEG_SUFFIXES) for name in names.tolist()], bool)


def _identical(pixels: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """One line of each picture rules out nearly all, so a small cell reads few test images."""
    suspects = ours
    for part in (pixels[:, pixels.shape[1] // 2], pixels):
        our_hashes, their_hashes = (
            np.array([hashlib.sha256(part[row]).digest() for row in rows.tolist()], "S32")
            for rows in (suspects, theirs)
        )
        suspects = suspects[np.isin(our_hashes, their_hashes)]
        theirs = theirs[np.isin(their_hashes, our_hashes)]
    return np.isin(ours, suspects)


def _alike(pixels: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    others = np.concatenate([_thumbnails(pixels[rows]) for rows in _parts(theirs)])
    lengths, found = (others**2).sum(axis=1), []
    for rows in _parts(ours):
        own = _thumbnails(pixels[rows])
        nearest = (lengths - 2 * own @ others.T).min(axis=1) + (own**2).sum(axis=1)
        found.append(nearest / own.shape[1] <= (_MOST_DIFFERENCE * own.std(axis=1)) ** 2)
    return np.concatenate(found)


def _parts(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))


def _thumbnails(pictures: np.ndarray) -> np.ndarray:
    """Sums of equal blocks, flattened."""
    count, size = pictures.shape[:2]
    side = min(size, _THUMBNAIL_SIDE)
    block = size // side
    lines = pictures[:, : side * block, : side * block].reshape(count, side, block, -1)
    sums = lines.sum(axis=2, dtype=np.uint32).reshape(count, side, side, block, 3).sum(axis=3)
    return sums.reshape(count, -1).astype(float)
