"""Test for covariate shift: whether the gold images look unlike the rest of the pool."""

import numpy as np

from goldcross.core.fold_auc import FoldAUC
from goldcross.core.folds import deal_folds
from goldcross.core.linear import ridge
from goldcross.decision.case import Case
from goldcross.decision.estimator import FOLDS

_CLEAR_SHIFT = 0.6  # The low end of the AUC's interval must be above this.


def shift_auc(case: Case) -> float | None:
    """The cross-validated AUC of a head that tells gold images from unlabelled ones.

    It is None unless the AUC is clearly above chance. The head reads the first labeler's features.
    """
    images = case.dataset.representative(np.arange(len(case.groups)))
    features, groups = next(iter(case.labelers.values())).features[images], case.groups[images]
    targets = np.column_stack([~case.dataset.labelled, case.dataset.labelled])[images]
    aucs = FoldAUC(targets, groups)
    for fold in deal_folds(targets, groups, FOLDS, np.random.default_rng(0)):
        rest = np.setdiff1d(np.arange(len(targets)), fold)
        if targets[rest].any(axis=0).all():
            aucs.add("gold", fold, features[fold] @ ridge(features[rest], targets[rest]), [1])
    if not aucs.scored("gold"):
        return None
    measured = aucs.measure([1])
    return measured.auc["gold"] if measured.interval("gold")[0] > _CLEAR_SHIFT else None
