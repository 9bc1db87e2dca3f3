"""Pick the method to train with.

A few gold labels rank methods badly, so the best cross-validated AUC is often luck. The method
with the lowest `Method.preference` is therefore the default, and a rival must clearly beat it.
"""

import numpy as np

from goldcross.core.fold_auc import to_auc
from goldcross.decision.case import Candidate
from goldcross.decision.estimator import LABELER, CrossValidation
from goldcross.labeling.methods import load_method

# A rival must lead by this much AUC, after so many standard errors are taken off its lead.
_REQUIRED_LEAD, _STANDARD_ERRORS = 0.01, 1.65


def choose(validation: CrossValidation) -> Candidate:
    """The preferred method with its best labeler, unless another candidate is clearly better."""
    weak = [candidate for candidate in validation.candidates if candidate.labeler]
    if not (weak and validation.case.n_weak and validation.classes):
        return Candidate()
    measured = validation.evidence().measured
    method = min((c.method for c in weak), key=lambda name: load_method(name).preference)
    # If no head could be cross-validated, the labelers' own AUCs rank them.
    default = max(
        (candidate for candidate in weak if candidate.method == method),
        key=lambda c: measured.auc.get(c) or measured.auc[Candidate(LABELER, c.labeler)],
    )
    if default not in measured.auc:
        return default

    def lead(rival: Candidate) -> float:
        """A lower confidence bound on the rival's AUC minus the default's."""
        error = np.sqrt([1, -1] @ measured.among([rival, default]) @ [1, -1])
        lower_bound = measured.skill(rival) - _STANDARD_ERRORS * error
        return float(to_auc(lower_bound) - to_auc(measured.skill(default)))

    best = max(validation.candidates, key=lead)
    return best if lead(best) > _REQUIRED_LEAD else default
