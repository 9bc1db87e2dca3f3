"""Where a search for the crossover starts: at the gold count that the quick estimator expects."""

import numpy as np

from goldcross.core.crossover import crossings
from goldcross.data.draw import Count, draw_cell
from goldcross.decision.case import Case
from goldcross.decision.estimator import MERGE, CrossValidation
from goldcross.decision.posterior import CurvePosterior

_GOLD_CONSULTED = 200  # The estimator runs on the gold count that is nearest to this.


def search_start(
    case: Case, gold_counts: list[Count], n_weak: Count, draw: str
) -> tuple[float, np.ndarray]:
    """The posterior median of the crossover, and the gold counts as numbers, (counts,).

    The case must have one labeler, and its test labels are not read. A start of 0 or infinity lies
    outside the counts. If nothing can be cross-validated, it is the middle of their log range.
    """
    (labeler,) = case.labelers
    draws = [draw_cell(case.dataset, count, n_weak, 0, draw) for count in gold_counts]
    counts = np.array([len(gold) for gold, _ in draws])
    gold, weak = draws[np.abs(np.log(counts / _GOLD_CONSULTED)).argmin()]
    validation = CrossValidation(case.subsample(gold, weak), [MERGE])
    if not (validation.classes and len(weak)):
        return float(np.sqrt(counts.min() * counts.max())), counts
    posterior, order = CurvePosterior(validation.evidence(), labeler), counts.argsort()
    gains = np.array([posterior.at(*map(len, draws[position])).gain for position in order])
    _, crossovers = crossings(counts[order], gains.T)
    return float(np.quantile(crossovers, 0.5, method="nearest")), counts
