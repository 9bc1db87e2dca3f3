"""Order images so that every prefix has the class shares of the whole."""

import numpy as np


def stratified_order(targets: np.ndarray) -> np.ndarray:
    """An order of the images, (images,), from their labels of shape (images, classes).

    One image of every class comes first. After that, every prefix keeps the class shares.
    """
    sizes = targets.sum(axis=0)
    strata, position = rarest_class(targets), np.empty(len(targets))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        position[members] = (np.arange(len(members)) + 0.5) / len(members)
    position[targets.argmax(axis=0)[sizes > 0]] = 0
    return np.argsort(position, kind="stable")


def rarest_class(targets: np.ndarray) -> np.ndarray:
    """The rarest of each image's classes, (images,), or -1. `targets` is (images, classes)."""
    rarest = np.where(targets, targets.sum(axis=0), len(targets) + 1).argmin(axis=1)
    return np.where(targets.any(axis=1), rarest, -1)
