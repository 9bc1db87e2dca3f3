"""Combine several labelers' scores into one labeler's."""

import numpy as np
from scipy.optimize import minimize

from goldcross.base.files import Settings
from goldcross.core.linear import log_probabilities
from goldcross.core.question import Question
from goldcross.core.thresholds import margins, probabilities

_SUREST = 1e-12
_WEIGHT_DOUBT = 0.5  # How far gold labels may move the log of a member's weight, one deviation.


def member_answers(
    scores: np.ndarray, question: Question, rule: Settings, pool: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """Hard labels. Both they and `scores` are (images, answers, members)."""
    members = zip(np.moveaxis(scores, 2, 0), rule["thresholds"], strict=True)
    return np.dstack([margins(own, question, cut, pool, truth) > 0 for own, cut in members])


def combine(
    scores: np.ndarray,
    question: Question,
    rule: Settings,
    pool: np.ndarray,
    gold: np.ndarray,
    truth: np.ndarray,
) -> np.ndarray:
    """Probabilities, (images, answers). `truth` holds the true answers of the images `gold`."""
    members = zip(np.moveaxis(scores, 2, 0), rule["thresholds"], strict=True)
    # Scores come in any unit, so each member's are first made to agree with its own hard labels.
    each = np.dstack([probabilities(own, question, cut, pool, truth) for own, cut in members])
    if rule["by"] == "mean":
        return each.mean(axis=2)
    if rule["by"] == "vote":
        votes = member_answers(scores, question, rule, pool, truth).sum(axis=2)
        return (votes + each.mean(axis=2)) / (each.shape[2] + 1)  # The mean breaks ties.
    logits = np.log(each.clip(_SUREST))
    if not question.exclusive:
        logits -= np.log((1 - each).clip(_SUREST))
    weights = _fit_weights(logits[gold], truth, exclusive=question.exclusive)
    return np.exp(log_probabilities(logits @ weights, exclusive=question.exclusive))


def _fit_weights(logits: np.ndarray, truth: np.ndarray, *, exclusive: bool) -> np.ndarray:
    """Positive, and equal until gold labels say otherwise."""
    members = logits.shape[2]
    signed = logits if exclusive else np.where(truth[..., None], logits, -logits)

    def cost(values: np.ndarray) -> float:
        stated = log_probabilities(signed @ np.exp(values) / members, exclusive=exclusive)
        # Their common scale is nearly free, so that overconfidence costs no member its say.
        doubt = ((values - values.mean()) ** 2).sum() / _WEIGHT_DOUBT**2 + values.mean() ** 2
        return doubt / 2 - (stated[truth] if exclusive else stated).sum()

    return np.exp(minimize(cost, np.zeros(members), bounds=[(-8, 3)] * members).x) / members
