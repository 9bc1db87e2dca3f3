"""Everything that `audit` finds for one data set, as the rows of its tables."""

from dataclasses import dataclass

import numpy as np

from goldcross.audit.flips import flip_rows, transition_rows
from goldcross.audit.lists import gold_list, weak_list
from goldcross.base.records import Row
from goldcross.decision.case import Case, require_scorable
from goldcross.decision.shift import shift_auc
from goldcross.labeling.labeler import Labeler


@dataclass(frozen=True)
class Findings:
    suspects: list[Row]  # A row for each gold or weak label that a head disagrees with.
    precision: list[Row]  # A row for each list of suspects: the gold labels', and each labeler's.
    flips: list[Row]  # Each labeler's false positive and false negative rates, by answer.
    transitions: list[Row]  # Each labeler's transition matrix, in a row for each entry.
    unlike_pool: bool  # Whether the gold images, on which all rates are measured, are atypical.


def audit_labels(case: Case, name: str, probabilities: np.ndarray) -> Findings:
    """Audit the gold labels and each labeler's. `name` is the data set's, for error messages.

    `probabilities` is the head's, (images, classes), with no image's own label in its row.
    """
    require_scorable(case, name)
    lists, flips, transitions = [gold_list(case, probabilities)], list[Row](), list[Row]()
    for source, labeler in case.labelers.items():
        hard, question = cross_fitted_answers(labeler, case.gold), labeler.question
        lists.append(weak_list(case, source, hard, probabilities))
        flips += [{"labeler": source, **row} for row in flip_rows(case, question, hard)]
        transitions += [{"labeler": source, **row} for row in transition_rows(case, question, hard)]
    return Findings(
        suspects=[row for each in lists for row in each.rows(case.dataset)],
        precision=[each.summary() for each in lists],
        flips=flips,
        transitions=transitions,
        unlike_pool=bool(case.labelers and shift_auc(case.subsample(case.gold, case.weak))),
    )


def cross_fitted_answers(labeler: Labeler, gold: np.ndarray) -> np.ndarray:
    """The hard answers, (images, answers), where no gold image's label affects its own answer."""
    hard = labeler.answers(gold)[0]
    hard[gold] = labeler.cross_fitted(gold, lambda rest: labeler.answers(rest)[0])
    return hard
