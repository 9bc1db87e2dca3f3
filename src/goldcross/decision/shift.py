"""Whether the gold images look unlike the rest of the pool."""

import numpy as np

from goldcross.core.fold_auc import FoldAUC
from goldcross.core.folds import deal_folds
from goldcross.core.linear import ridge
from goldcross.decision.case import Case
from goldcross.decision.estimator import FOLDS

_TELLING_AUC = 0.6  # For the low end of its interval.


def told_apart(case: Case) -> float | None:
    """The AUC with which a head on the embeddings finds the gold images, if it is clearly high."""
    features = next(iter(case.labelers.values())).features
    sides = np.column_stack([~case.dataset.labelled, case.dataset.labelled])
    tally = FoldAUC(sides, case.groups)
    for held in deal_folds(sides, case.groups, FOLDS, np.random.default_rng(0)):
        rest = np.setdiff1d(np.arange(len(sides)), held)
        if sides[rest].any(axis=0).all():
            tally.add("gold", held, features[held] @ ridge(features[rest], sides[rest]), [1])
    if not tally.scored("gold"):
        return None
    measured = tally.measure([1])
    return measured.auc["gold"] if measured.interval("gold")[0] > _TELLING_AUC else None
