"""Test whether noise depends on the image, which a transition matrix assumes it does not."""

import numpy as np

_PERMUTATIONS = 999
_MOST_OF_A_CLASS = 500


def image_dependence(features: np.ndarray, truth: np.ndarray, given: np.ndarray) -> float | None:
    """The p-value, from shuffling the given labels within each true class; both are (n,).

    The statistic is how far the images' features differ by the label that they were given.
    None where no class has two labels among three images, so that nothing could show.
    """
    rng, statistics = np.random.default_rng(0), np.zeros(1 + _PERMUTATIONS)
    for true_class in np.unique(truth):
        members = rng.permutation(np.flatnonzero(truth == true_class))[:_MOST_OF_A_CLASS]
        if len(members) > 2 and len(set(given[members])) > 1:
            centred = features[members] - features[members].mean(axis=0)
            shuffles = np.tile(given[members], (len(statistics), 1))
            shuffles[1:] = rng.permuted(shuffles[1:], axis=1)
            for label in np.unique(given[members]):
                statistics += (((shuffles == label) @ centred) ** 2).sum(axis=1)
    return float((statistics >= statistics[0] * (1 - 1e-9)).mean()) if statistics.any() else None
