"""Notice weak labels that have collapsed: almost all of them give the same answer."""

import numpy as np

from goldcross.core.question import Question

# One answer must have at least this share of the weak labels, and the other answers together must
# be this many times rarer than among the gold labels.
_COLLAPSED_SHARE, _COLLAPSED_FACTOR = 0.9, 3


def describe_collapse(
    hard: np.ndarray, keep: np.ndarray, truth: np.ndarray, question: Question
) -> str | None:
    """A warning if the weak labels have collapsed, and otherwise None.

    `hard` and `keep` are (pool images, answers), and `truth` is (gold images, answers).
    """
    kept = keep.sum(axis=0)
    if not kept.any():
        return "the filter keeps no weak label."
    weak_shares = (hard & keep).sum(axis=0) / np.maximum(kept, 1)
    gold_shares = truth.sum(axis=0) / max(len(truth), 1)
    shares = list(zip(question.answers, weak_shares, gold_shares, strict=True))
    if not question.exclusive:
        shares += [(f"no {name}", 1 - weak, 1 - gold) for name, weak, gold in shares]
    for name, weak, gold in shares:
        if weak >= _COLLAPSED_SHARE and _COLLAPSED_FACTOR * (1 - weak) < 1 - gold:
            return (
                f"{weak:.0%} of the weak labels are '{name}', against {gold:.0%} of the gold "
                "labels. Try `threshold: prevalence`, a share as the filter, or other prompts."
            )
    return None
