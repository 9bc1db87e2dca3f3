"""Plan the parts of `fit`: nested cross-validation, and the final model on all gold labels.

Each part picks its own method and makes its own weak labels, without its held-out images. So the
held-out scores measure the whole procedure, including the pick.
"""

import numpy as np

from goldcross.core.folds import deal_folds
from goldcross.core.training_sets import empty_array
from goldcross.decision.case import Case
from goldcross.decision.choice import choose
from goldcross.decision.estimator import CrossValidation
from goldcross.training.parts import FINAL, OUTER_FOLDS, Part


def plan_part(case: Case, name: str, methods: list[str], number: int) -> Part:
    """The part for one outer fold, or for the number `FINAL`, the part that is exported.

    `name` is the data set's, for error messages. If the groups are too few to fill this fold, the
    part has no training sets.
    """
    case.require_two_classes(name)
    if number == FINAL:
        return pick_and_label(case, methods, case.dataset.labelled_in("test"), case.gold, case.weak)
    targets, groups = case.dataset.targets[case.gold], case.groups[case.gold]
    folds = deal_folds(targets, groups, OUTER_FOLDS, np.random.default_rng(1))
    held_out = case.gold[folds[number] if number < len(folds) else []]
    gold, weak = case.apart_from(held_out)
    if not (len(held_out) and len(gold)):
        return Part(held_out[:0], "", "", [])
    return pick_and_label(case, methods, held_out, gold, weak)


def pick_and_label(
    case: Case, methods: list[str], held_out: np.ndarray, gold: np.ndarray, weak: np.ndarray
) -> Part:
    """A part that trains on the images `gold` and `weak`, with the method that they favour."""
    picked = choose(CrossValidation(case.subsample(gold, weak), methods))
    labeler = picked.labeler or ""
    scores = case.labelers[labeler].task_scores(gold)[held_out] if labeler else empty_array()
    return Part(held_out, picked.method, labeler, case.training_sets(picked, gold, weak), scores)
