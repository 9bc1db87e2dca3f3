"""Where the quick estimator of `decide` expects the crossover of one curve."""

import numpy as np

from goldcross.base.files import Location, Settings, write_arrays
from goldcross.core.crossover import crossings
from goldcross.data.draw import draw_cell
from goldcross.decision.case import Case
from goldcross.decision.estimator import CrossValidation
from goldcross.decision.posterior import CurvePosterior

_GOLD_CONSULTED = 200


def write_scouting(spec: Settings, inputs: Settings, output: Location) -> None:
    """Write the start, with what the search needs of the data set. It reads no test label."""
    case, draw = Case.load(spec, inputs), spec["arm"]["draw"]
    dataset, (labeler,) = case.dataset, case.labelers
    draws = [draw_cell(dataset, count, spec["n_weak"], 0, draw) for count in spec["counts"]]
    counts = np.array([len(gold) for gold, _ in draws])
    start = np.sqrt(counts.min() * counts.max())
    gold, weak = draws[np.abs(np.log(counts / _GOLD_CONSULTED)).argmin()]
    validation = CrossValidation(case.given(gold, weak), ["merge"])
    if validation.classes and len(weak):
        belief, order = CurvePosterior(validation.evidence(), labeler), counts.argsort()
        gains = np.array([belief.at(*map(len, draws[n])).gain for n in order])
        start = np.quantile(crossings(counts[order], gains.T)[1], 0.5, method="nearest")
    test_groups = dataset.group[dataset.labelled_in("test")]
    write_arrays(output, start=start, counts=counts, test_groups=test_groups)
