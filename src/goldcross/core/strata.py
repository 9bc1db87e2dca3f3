"""Order images so that every prefix has the class shares of the whole."""

import numpy as np


def stratified_order(targets: np.ndarray) -> np.ndarray:
    """One image of every class first; after that, every prefix keeps the class shares."""
    sizes = targets.sum(axis=0)
    strata, due = rarest_class(targets), np.empty(len(targets))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        due[members] = (np.arange(len(members)) + 0.5) / len(members)
    due[targets.argmax(axis=0)[sizes > 0]] = 0
    return np.argsort(due, kind="stable")


def rarest_class(targets: np.ndarray) -> np.ndarray:
    """Of each row's classes, or -1 where it has none."""
    rarest = np.where(targets, targets.sum(axis=0), len(targets) + 1).argmin(axis=1)
    return np.where(targets.any(axis=1), rarest, -1)
