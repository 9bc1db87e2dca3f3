"""Combine the scores of several labelers, the members of an ensemble, into one set of scores.

`scores` has shape (images, answers, members), and `thresholds` has one entry for each member.
`pool` and `truth` are as in `thresholds.margins`.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from goldcross.core.linear import log_probabilities
from goldcross.core.question import Question
from goldcross.core.thresholds import margins, probabilities

_SMALLEST_PROBABILITY = 1e-12
_LOG_WEIGHT_PRIOR_SD = 0.5  # The prior standard deviation of a member's log weight.


def member_answers(
    scores: np.ndarray,
    question: Question,
    thresholds: Sequence[str | float],
    pool: np.ndarray,
    truth: np.ndarray,
) -> np.ndarray:
    """Each member's hard labels, (images, answers, members)."""
    members = zip(np.moveaxis(scores, 2, 0), thresholds, strict=True)
    return np.dstack([margins(member, question, cut, pool, truth) > 0 for member, cut in members])


def combine(
    scores: np.ndarray,
    question: Question,
    thresholds: Sequence[str | float],
    pool: np.ndarray,
    truth: np.ndarray,
    *,
    by: str,
    gold: np.ndarray,
) -> np.ndarray:
    """The ensemble's probabilities, (images, answers), by `mean`, `vote` or `weights`.

    `gold` holds the indices of the images that `truth` describes. The weights are fitted on them.
    """
    members = zip(np.moveaxis(scores, 2, 0), thresholds, strict=True)
    # Members may score in different units, so each one's scores first become probabilities.
    each = np.dstack([probabilities(member, question, cut, pool, truth) for member, cut in members])
    if by == "mean":
        return each.mean(axis=2)
    if by == "vote":
        votes = member_answers(scores, question, thresholds, pool, truth).sum(axis=2)
        return (votes + each.mean(axis=2)) / (each.shape[2] + 1)  # The mean breaks ties.
    logits = np.log(each.clip(_SMALLEST_PROBABILITY))
    if not question.exclusive:
        logits -= np.log((1 - each).clip(_SMALLEST_PROBABILITY))
    weights = _fit_weights(logits[gold], truth, exclusive=question.exclusive)
    return np.exp(log_probabilities(logits @ weights, exclusive=question.exclusive))


def _fit_weights(logits: np.ndarray, truth: np.ndarray, *, exclusive: bool) -> np.ndarray:
    """The maximum a posteriori weights, (members,). With no gold labels they are equal."""
    members = logits.shape[2]
    signed = logits if exclusive else np.where(truth[..., None], logits, -logits)

    def negative_log_posterior(log_weights: np.ndarray) -> float:
        predicted = log_probabilities(signed @ np.exp(log_weights) / members, exclusive=exclusive)
        # The prior on the weights' common scale is wider than that on their differences. So if all
        # members are overconfident, the scale shrinks and their relative weights stay.
        scale = log_weights.mean()
        penalty = ((log_weights - scale) ** 2).sum() / _LOG_WEIGHT_PRIOR_SD**2 + scale**2
        return float(penalty / 2 - (predicted[truth] if exclusive else predicted).sum())

    fitted = minimize(negative_log_posterior, np.zeros(members), bounds=[(-8, 3)] * members)
    return np.exp(fitted.x) / members
