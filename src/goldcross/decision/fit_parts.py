"""Pick a part's method, and label its weak images, from that part's own gold labels."""

import numpy as np

from goldcross.base.files import Location, Settings
from goldcross.core.folds import deal_folds
from goldcross.core.training_sets import empty_array
from goldcross.decision.case import Case
from goldcross.decision.choice import choose
from goldcross.decision.estimator import CrossValidation
from goldcross.training.parts import FINAL, OUTER_FOLDS, Part


def write_part(spec: Settings, inputs: Settings, output: Location) -> None:
    case = Case.load(spec, inputs)
    case.require_two_classes(spec["dataset"])
    if spec["part"] == FINAL:
        held_out, gold, weak = case.dataset.labelled_in("test"), case.gold, case.weak
    else:
        targets, groups = case.dataset.targets[case.gold], case.groups[case.gold]
        folds = deal_folds(targets, groups, OUTER_FOLDS, np.random.default_rng(1))
        held_out = case.gold[folds[spec["part"]] if spec["part"] < len(folds) else []]
        gold, weak = case.apart_from(held_out)
        if not (len(held_out) and len(gold)):
            return Part(held_out[:0], "", "", []).save(output)
    plan_part(case, spec["methods"], held_out, gold, weak).save(output)


def plan_part(
    case: Case, methods: list[str], held_out: np.ndarray, gold: np.ndarray, weak: np.ndarray
) -> Part:
    picked = choose(CrossValidation(case.given(gold, weak), methods))
    lessons, name = case.lessons(picked, gold, weak), picked.labeler or ""
    said = case.labelers[name].task_scores(gold)[held_out] if name else empty_array()
    return Part(held_out, picked.method, name, lessons, said)
