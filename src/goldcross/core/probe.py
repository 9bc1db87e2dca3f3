"""A linear probe on the gold images, shrunk toward the labeler's own scores."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from goldcross.core.linear import ridge

_TRUST = 0.5  # The correlation of a score with its class, before any gold label.
_DOUBT = 0.2  # How far gold labels may move it.
_REACH = 0.6  # How much the features may add to it, against the noise of one label.


def normal_ranks(scores: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Each score's place among the pool's, on a normal scale. Scores come in any unit."""
    known = np.sort(scores[pool], axis=0)
    places = ndtri(rankdata(known, axis=0) / (len(pool) + 1))
    return np.column_stack(list(map(np.interp, scores.T, known.T, places.T)))


def probe_scores(
    features: np.ndarray, ranks: np.ndarray, gold: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """(images, classes), ranked as by the labeler where there is no gold. `truth` is of `gold`."""
    shares = (truth.sum(axis=0) + 1) / (len(truth) + 2)
    expected = shares + _TRUST * np.sqrt(shares * (1 - shares)) * ranks
    inputs = np.hstack([_REACH * features, _DOUBT * ranks / np.sqrt(ranks.shape[1])])
    return expected + inputs @ ridge(inputs[gold], truth - expected[gold])
