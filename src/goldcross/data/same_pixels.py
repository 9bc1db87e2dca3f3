"""Find training images that a student cannot tell from test images."""

import hashlib

import numpy as np

from goldcross.data.dataset import Dataset


def same_pixels(
    dataset: Dataset, pixels: np.ndarray, images: np.ndarray, of: np.ndarray
) -> np.ndarray:
    """Those of `images` whose pixels equal those of an image in `of`. Both hold indices.

    `pixels` is (rows, size, size, 3). Built-in data sets keep their official splits, even with
    copies on both sides, so each cell uses this to count the copies.
    """
    ours, theirs, pixels = dataset.row[images], dataset.row[of], np.asarray(pixels)
    suspects = ours
    # Compare the middle line first. It rules out nearly all pairs, so few whole images are read.
    for part in (pixels[:, pixels.shape[1] // 2], pixels):
        our_hashes, their_hashes = (
            np.array([hashlib.sha256(part[row]).digest() for row in rows.tolist()], "S32")
            for rows in (suspects, theirs)
        )
        suspects = suspects[np.isin(our_hashes, their_hashes)]
        theirs = theirs[np.isin(their_hashes, our_hashes)]
    return images[np.isin(ours, suspects)]
