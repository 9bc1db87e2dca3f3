"""Plan the parts of `fit --student`: nested cross-validation, and the final model.

Each part makes its own weak labels, without the groups of its held-out images. So the held-out
scores measure the whole procedure, including the head's fit or the pick of a method.
"""

from collections.abc import Callable

import numpy as np

from goldcross.core.folds import deal_folds
from goldcross.core.training_sets import WeakLabels, empty_array, training_sets
from goldcross.decision.case import Case
from goldcross.decision.choice import choose
from goldcross.decision.estimator import CrossValidation
from goldcross.decision.head import HeadInputs, fit_case
from goldcross.training.parts import FINAL, OUTER_FOLDS, TAUGHT, Part

# Makes a part from the indices of its held-out, gold and weak images.
_Labelling = Callable[[np.ndarray, np.ndarray, np.ndarray], Part]


def taught_part(inputs: HeadInputs, name: str, number: int) -> Part:
    """A part whose weak images have the head's probabilities as soft labels. See `plan_part`."""

    def label(held_out: np.ndarray, gold: np.ndarray, weak: np.ndarray) -> Part:
        soft = fit_case(inputs, gold).head.probabilities(inputs.embeddings)
        labels = WeakLabels(soft, np.ones(soft.shape, bool))
        sets = training_sets(inputs.dataset.targets, gold, weak, labels, "balanced")
        return Part(held_out, TAUGHT, "", sets)

    return _part(Case(inputs.dataset, inputs.embeddings, {}), name, number, label)


def plan_part(case: Case, name: str, methods: list[str], number: int) -> Part:
    """The part for one outer fold, or for the number `FINAL`, the part that is exported.

    It uses the best of the `methods`. `name` is the data set's, for error messages. If the groups
    are too few to fill this fold, the part has no training sets.
    """
    return _part(case, name, number, lambda *images: pick_and_label(case, methods, *images))


def _part(case: Case, name: str, number: int, label: _Labelling) -> Part:
    case.require_two_classes(name)
    if number == FINAL:
        return label(case.dataset.labelled_in("test"), case.gold, case.weak)
    targets, groups = case.dataset.targets[case.scored], case.groups[case.scored]
    rng = np.random.default_rng(1)
    folds = deal_folds(targets, groups, OUTER_FOLDS, rng) if len(targets) else []
    held_out = case.scored[folds[number] if number < len(folds) else []]
    gold, weak = case.apart_from(held_out)
    if not (len(held_out) and len(gold)):
        return Part(held_out[:0], "", "", [])
    return label(held_out, gold, weak)


def pick_and_label(
    case: Case, methods: list[str], held_out: np.ndarray, gold: np.ndarray, weak: np.ndarray
) -> Part:
    """A part that trains on the images `gold` and `weak`, with the method that they favour."""
    picked = choose(CrossValidation(case.subsample(gold, weak), methods))
    labeler = picked.labeler or ""
    scores = case.labelers[labeler].task_scores(gold)[held_out] if labeler else empty_array()
    return Part(held_out, picked.method, labeler, case.training_sets(picked, gold, weak), scores)
