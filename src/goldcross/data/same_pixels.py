"""Find training images that a student cannot tell from test images."""

import hashlib

import numpy as np

from goldcross.data.dataset import Dataset


def same_pixels(
    dataset: Dataset, pixels: np.ndarray, images: np.ndarray, of: np.ndarray
) -> np.ndarray:
    """Those of `images` that the student sees exactly as it sees one of `of`.

    Built-in data sets keep their official splits, so their copies are counted here, in each cell.
    """
    ours, theirs, pixels = dataset.row[images], dataset.row[of], np.asarray(pixels)
    suspects = ours
    # One line of each picture rules out nearly all, so a small cell reads few test images.
    for part in (pixels[:, pixels.shape[1] // 2], pixels):
        our_hashes, their_hashes = (
            np.array([hashlib.sha256(part[row]).digest() for row in rows.tolist()], "S32")
            for rows in (suspects, theirs)
        )
        suspects = suspects[np.isin(our_hashes, their_hashes)]
        theirs = theirs[np.isin(their_hashes, our_hashes)]
    return images[np.isin(ours, suspects)]
