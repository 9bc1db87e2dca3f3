"""Test whether noise depends on the image, which a transition matrix assumes it does not."""

import numpy as np

_PERMUTATIONS = 999
_MOST_PER_CLASS = 500


def image_dependence(features: np.ndarray, truth: np.ndarray, given: np.ndarray) -> float | None:
    """The p-value of a permutation test that shuffles the given labels within each true class.

    `features` is (n, features), and `truth` and `given` are class numbers, (n,). The statistic is
    how far the features of one true class differ by given label. The result is None if there is
    nothing to test: no true class has at least three images and two different given labels.
    """
    rng, statistics = np.random.default_rng(0), np.zeros(1 + _PERMUTATIONS)
    for true_class in np.unique(truth):
        members = rng.permutation(np.flatnonzero(truth == true_class))[:_MOST_PER_CLASS]
        if len(members) > 2 and len(set(given[members])) > 1:
            centred = features[members] - features[members].mean(axis=0)
            shuffles = np.tile(given[members], (len(statistics), 1))
            shuffles[1:] = rng.permuted(shuffles[1:], axis=1)
            for label in np.unique(given[members]):
                statistics += (((shuffles == label) @ centred) ** 2).sum(axis=1)
    return float((statistics >= statistics[0] * (1 - 1e-9)).mean()) if statistics.any() else None
