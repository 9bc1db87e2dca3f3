"""Judge weak labels, by a model that is not the labeler.

A zero-shot label is a linear function of the labeler's embedding, so a head on that embedding
would vouch for every one. This head reads the student's features, and learns from gold too.
"""

import numpy as np

from goldcross.core.question import Question
from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.noise.crossval import out_of_sample_probabilities

_MOST_WEAK_FITTED = 8192
_LEAST_WEAK_WEIGHT = 100  # Together, the weak labels weigh as much as the gold ones, or as this.


def second_opinion(
    dataset: Dataset, features: np.ndarray, question: Question, hard: np.ndarray, gold: np.ndarray
) -> np.ndarray:
    """Out-of-sample probabilities of the answers, for the images of the pool."""
    pool, taught, weights = dataset.pool, hard.copy(), np.zeros(len(hard))
    weak = np.setdiff1d(pool, gold)
    weak = weak[random_keys(dataset.digest, "opinion")[weak].argsort()[:_MOST_WEAK_FITTED]]
    taught[gold], weights[gold] = question.truth(dataset.targets[gold]), 1
    weights[weak] = min(1, max(len(gold), _LEAST_WEAK_WEIGHT) / max(len(weak), 1))
    return out_of_sample_probabilities(
        features[pool],
        question.as_labels(taught[pool]),
        groups=dataset.group[pool],
        weights=weights[pool],
        n_classes=len(question.answers),
    )
