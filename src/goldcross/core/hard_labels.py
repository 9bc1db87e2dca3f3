"""Hard weak labels: scores that are cut, and filtered by confidence."""

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.core.question import Question
from goldcross.core.thresholds import are_probabilities, margins
from goldcross.data.dataset import Dataset

AGREE = "agree"  # The filter of an ensemble.
CONFIDENT_POSITIVE, CONFIDENT_NEGATIVE = 0.70, 0.03
NEEDS_PROBABILITIES = (
    "the filter `confident` needs probabilities, and these scores are none. "
    "Keep a share of each class instead, such as `filter: 0.5`."
)
# Labels have collapsed where one class has this share, and the rest have shrunk by this factor.
_COLLAPSED_SHARE, _COLLAPSED_FACTOR = 0.9, 3


def weak_labels(
    scores: np.ndarray,
    dataset: Dataset,
    question: Question,
    gold: np.ndarray,
    threshold: str | float,
    confidence_filter: str | float,
) -> tuple[np.ndarray, np.ndarray]:
    """The hard answers, and which of them the filter keeps, each (images, answers)."""
    past = margins(scores, question, threshold, dataset.pool, question.truth(dataset.targets[gold]))
    hard = past > 0
    if confidence_filter == "none":
        return hard, np.ones_like(hard)
    if isinstance(confidence_filter, str):
        keep = _confident(scores, hard, question)
    else:
        keep = _most_confident_share(past, dataset.pool, confidence_filter)
    if question.exclusive:
        keep = np.broadcast_to((keep & hard).any(axis=1, keepdims=True), hard.shape)
    return hard, keep


def _confident(scores: np.ndarray, hard: np.ndarray, question: Question) -> np.ndarray:
    if not are_probabilities(scores):
        raise StudyError(NEEDS_PROBABILITIES)
    if question.multi_class:
        return scores >= CONFIDENT_POSITIVE
    judged = scores[:, [1, 1]] if question.binary else scores
    positive = hard[:, [1, 1]] if question.binary else hard
    return np.where(positive, judged >= CONFIDENT_POSITIVE, judged <= CONFIDENT_NEGATIVE)


def _most_confident_share(past: np.ndarray, pool: np.ndarray, share: float) -> np.ndarray:
    keep = np.zeros(past.shape, bool)
    for answer, column in enumerate(past.T):
        for side in (column > 0, column <= 0):
            if side[pool].any():
                least = np.quantile(np.abs(column[pool][side[pool]]), 1 - share)
                keep[:, answer] |= side & (np.abs(column) >= least)
    return keep


def collapse_warning(
    hard: np.ndarray, keep: np.ndarray, dataset: Dataset, question: Question
) -> str | None:
    """Say so where weak labels fall almost all in one class, and gold labels don't."""
    pool, gold = dataset.pool, dataset.labelled_in("train")
    kept = keep[pool].sum(axis=0)
    if not kept.any():
        return "the filter keeps no weak label."
    weak_shares = (hard & keep)[pool].sum(axis=0) / np.maximum(kept, 1)
    gold_shares = question.truth(dataset.targets[gold]).sum(axis=0) / max(len(gold), 1)
    shares = list(zip(question.answers, weak_shares, gold_shares, strict=True))
    if not question.exclusive:
        shares += [(f"no {name}", 1 - weak, 1 - true) for name, weak, true in shares]
    for name, weak, true in shares:
        if weak >= _COLLAPSED_SHARE and _COLLAPSED_FACTOR * (1 - weak) < 1 - true:
            return (
                f"{weak:.0%} of the weak labels are '{name}', against {true:.0%} of the gold "
                "labels. Try `threshold: prevalence`, a share as the filter, or other prompts."
            )
    return None
