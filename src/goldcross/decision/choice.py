"""Pick the method to train with. A few gold labels rank methods badly, so one is the favourite."""

import numpy as np

from goldcross.core.fold_auc import to_auc
from goldcross.decision.case import Candidate
from goldcross.decision.estimator import LABELER, CrossValidation

_BY_FAVOUR = ("relabel", "finetune", "balanced", "soft", "merge", "forward", "clean")
_LEAD, _ERRORS = 0.01, 1.65  # In AUC, beyond so many standard errors.


def choose(validation: CrossValidation) -> Candidate:
    """The favourite method with its best labeler, unless a rival is clearly better."""
    weak = validation.candidates[1:]
    if not (weak and validation.case.n_weak and validation.classes):
        return Candidate()
    measured = validation.evidence().measured
    method = min((candidate.method for candidate in weak), key=_BY_FAVOUR.index)
    favourite = max(
        (candidate for candidate in weak if candidate.method == method),
        key=lambda c: measured.auc.get(c) or measured.auc[Candidate(LABELER, c.labeler)],
    )
    if favourite not in measured.auc:
        return favourite

    def lead(rival: Candidate) -> float:
        error = np.sqrt([1, -1] @ measured.among([rival, favourite]) @ [1, -1])
        least = measured.skill(rival) - _ERRORS * error
        return float(to_auc(least) - to_auc(measured.skill(favourite)))

    best = max(validation.candidates, key=lead)
    return best if lead(best) > _LEAD else favourite
