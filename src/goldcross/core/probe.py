"""A linear probe on the gold images, whose prior mean is the labeler's own scores."""

import numpy as np
from scipy.special import ndtri

from goldcross.core.linear import ridge

_PRIOR_CORRELATION = 0.5  # The correlation of a score with its class, before any gold label.
# Scaling an input of a ridge regression sets the prior standard deviation of its coefficients.
# These are for the labeler's scores and for the features, in units of one label's noise.
_SCORE_PRIOR_SD, _FEATURE_PRIOR_SD = 0.2, 0.6


def normal_ranks(scores: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Scores of shape (images, classes) as standard normal quantiles of their ranks in the pool.

    This removes the labeler's unit and keeps its ranking. `pool` holds indices of images.
    """
    reference = np.sort(scores[pool], axis=0)
    # Tied scores share their mean rank. scipy.stats has this too, but takes a second to import.
    ranks = [own.searchsorted(own) + own.searchsorted(own, "right") + 1 for own in reference.T]
    quantiles = ndtri(np.transpose(ranks) / 2 / (len(pool) + 1))
    return np.column_stack(list(map(np.interp, scores.T, reference.T, quantiles.T)))


def probe_scores(
    features: np.ndarray, ranks: np.ndarray, gold: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """The probe's scores, (images, classes). With no gold images they rank as the labeler's do.

    `features` is (images, features), and `ranks` comes from `normal_ranks`. `truth` holds the
    labels, (gold images, classes), of the images at the indices `gold`.
    """
    shares = (truth.sum(axis=0) + 1) / (len(truth) + 2)
    prior = shares + _PRIOR_CORRELATION * np.sqrt(shares * (1 - shares)) * ranks
    score_inputs = _SCORE_PRIOR_SD * ranks / np.sqrt(ranks.shape[1])
    inputs = np.hstack([_FEATURE_PRIOR_SD * features, score_inputs])
    return prior + inputs @ ridge(inputs[gold], truth - prior[gold])
