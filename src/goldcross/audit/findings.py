"""All that `audit` finds for one data set, as rows of its tables."""

import numpy as np

from goldcross.audit.flips import flip_rows, transition_rows
from goldcross.audit.lists import gold_list, weak_list
from goldcross.base.files import Location, Settings, write_json
from goldcross.decision.case import Case
from goldcross.decision.shift import told_apart
from goldcross.labeling.labeler import Labeler


def write_findings(spec: Settings, inputs: Settings, output: Location) -> None:
    case = Case.load(spec, inputs)
    case.require_two_classes(spec["dataset"])
    lists, flips, transitions = [gold_list(case)], list[Settings](), list[Settings]()
    for name, labeler in case.labelers.items():
        hard = fair_answers(labeler, case.gold)
        lists.append(weak_list(case, name, hard))
        flips += [{"labeler": name} | row for row in flip_rows(case, labeler.question, hard)]
        transitions += [
            {"labeler": name} | row for row in transition_rows(case, labeler.question, hard)
        ]
    content = {
        "suspects": [row for each in lists for row in each.rows(case.dataset)],
        "precision": [each.summary() for each in lists],
        "flips": flips,
        "transitions": transitions,
        "unlike_pool": bool(case.labelers and told_apart(case.given(case.gold, case.weak))),
    }
    write_json(output, content)


def fair_answers(labeler: Labeler, gold: np.ndarray) -> np.ndarray:
    """Its hard answers, where no gold image's own label has had a say in its answer."""
    hard = labeler.answers(gold)[0]
    hard[gold] = labeler.cross_fitted(gold, lambda rest: labeler.answers(rest)[0])
    return hard
