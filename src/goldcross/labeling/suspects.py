"""Check weak labels against a model that is independent of the labeler.

A zero-shot label is a linear function of the labeler's embedding, so a head on that embedding
would confirm every label, right or wrong. This head reads the student's features instead, and is
also trained on the gold labels.
"""

import numpy as np

from goldcross.core.question import Question
from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.noise.crossval import out_of_sample_probabilities

_MOST_WEAK_FITTED = 8192
# The weak labels' total weight equals the number of gold labels, but is at least this.
_LEAST_WEAK_WEIGHT = 100


def answer_probabilities(
    dataset: Dataset, features: np.ndarray, question: Question, hard: np.ndarray, gold: np.ndarray
) -> np.ndarray:
    """The head's out-of-sample probabilities, (pool images, answers).

    `features` is (images, features), and `hard` holds the labeler's answers, (images, answers).
    """
    pool, targets, weights = dataset.pool, hard.copy(), np.zeros(len(hard))
    weak = np.setdiff1d(pool, gold)
    weak = weak[random_keys(dataset.digest, "opinion")[weak].argsort()[:_MOST_WEAK_FITTED]]
    targets[gold], weights[gold] = question.truth(dataset.targets[gold]), 1
    weights[weak] = min(1, max(len(gold), _LEAST_WEAK_WEIGHT) / max(len(weak), 1))
    return out_of_sample_probabilities(
        features[pool],
        question.as_labels(targets[pool]),
        groups=dataset.group[pool],
        weights=weights[pool],
        n_classes=len(question.answers),
    )
