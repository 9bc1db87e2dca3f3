"""The mixing matrix of forward loss correction (Patrini et al., 2017)."""

import numpy as np

from goldcross.core.question import Question
from goldcross.noise.confident import count_pairs

# Each true class is smoothed with this many examples, which err at the labeler's overall rate.
_PSEUDO_COUNT = 4


def mixing_matrix(
    question: Question,
    projection: str,
    targets: np.ndarray,
    hard: np.ndarray,
    keep: np.ndarray,
    *,
    exclusive: bool,
) -> np.ndarray:
    """The matrix that maps the true classes' probabilities to those of their weak labels.

    It has shape (2 * classes, 2 * classes). If p holds the probability of each true class, and q
    that of each weak label, then [p, 1 - p] @ matrix = [q, 1 - q].

    It is estimated on gold images. `targets` holds their true labels, (images, classes). `hard`
    holds the labeler's answers and `keep` those that its filter kept, both (images, answers).
    `exclusive` says whether the task's classes exclude each other.
    """
    classes = targets.shape[1]
    if exclusive:
        kept, answer_of_class = keep[:, 0], question.truth(np.eye(classes, dtype=bool))
        true, given = (flags[kept].argmax(axis=1) for flags in (question.truth(targets), hard))
        by_answer = answer_of_class @ _transition(count_pairs(true, given, hard.shape[1]))
        by_class = question.project(by_answer, projection)
        return np.block([[by_class, 1 - by_class], [np.zeros((classes, 2 * classes))]])
    columns = (targets.T, *(question.project(flags, projection).T for flags in (hard, keep)))
    rates = np.array(
        [
            _transition(count_pairs(true[kept].astype(int), given[kept], 2))
            for true, given, kept in zip(*columns, strict=True)
        ]
    )
    return np.block([[np.diag(rates[:, row, column]) for column in (1, 0)] for row in (1, 0)])


def _transition(counts: np.ndarray) -> np.ndarray:
    """A smoothed transition matrix, from a confusion matrix of counts."""
    accuracy = (np.trace(counts) + 3) / (counts.sum() + 4)  # With no examples, it is 0.75.
    prior = np.where(np.eye(len(counts)), accuracy, (1 - accuracy) / (len(counts) - 1))
    smoothed = counts + _PSEUDO_COUNT * prior
    return smoothed / smoothed.sum(axis=1, keepdims=True)
