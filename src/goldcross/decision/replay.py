"""Replay the decision on a grid's draws, and score linear heads on the test split."""

from collections.abc import Iterator

import pandas as pd

from goldcross.analysis.frames import write_frame
from goldcross.base.files import Location, Settings
from goldcross.base.logs import progress
from goldcross.core import metrics
from goldcross.core.gains import INTERVAL
from goldcross.data.draw import Count, draw_cell
from goldcross.decision.case import Candidate, Case
from goldcross.decision.choice import choose
from goldcross.decision.estimator import CrossValidation
from goldcross.decision.posterior import CurvePosterior
from goldcross.labeling.methods import USUAL_CANDIDATES

FORECAST_REACH = 10  # Times the gold labels at hand.


def write_replay(spec: Settings, inputs: Settings, output: Location) -> None:
    """A row for each draw, kind of student, and gold count that is forecast, its own included."""
    case, rows = Case.load(spec, inputs), list[Settings]()
    for n_gold, n_weak, seed in progress(spec["draws"], len(spec["draws"]), "Back-test, draw"):
        counts = [g for g, *rest in spec["draws"] if rest == [n_weak, seed]]
        rows += _replay(case, n_gold, counts, n_weak, seed, spec["arm"]["draw"])
    write_frame(pd.DataFrame([spec["arm"] | row for row in rows] or {"students": []}), output)


def _replay(
    case: Case, n_gold: Count, gold_counts: list[Count], n_weak: Count, seed: int, how: str
) -> Iterator[Settings]:
    dataset, (labeler,) = case.dataset, case.labelers
    gold, weak = draw_cell(dataset, n_gold, n_weak, seed, how)
    validation = CrossValidation(case.given(gold, weak), USUAL_CANDIDATES)
    if not (validation.classes and len(weak)):
        return
    evidence, picked = validation.evidence(), choose(validation)
    belief, test = CurvePosterior(evidence, labeler), dataset.labelled_in("test")

    def tested(candidate: Candidate) -> float:
        head = case.head(case.lessons(candidate, gold, weak))
        return metrics.macro_auc(dataset.targets[test], case.features[test] @ head)

    drawn = {
        "n_gold": len(gold),
        "n_weak": len(dataset.pool) if n_weak == "all" else n_weak,
        "seed": seed,
        "cv_gold_only_auc": evidence.measured.auc.get(Candidate(), 0.5),
        "cv_accuracy": validation.accuracy(labeler),
        "picked": picked.method,
    }
    heads = {"gold_only": Candidate(), "merged": Candidate("merge", labeler), "picked": picked}
    linear = {f"{name}_auc": tested(candidate) for name, candidate in heads.items()}
    for count in gold_counts:
        sizes = tuple(map(len, draw_cell(dataset, count, n_weak, seed, how)))
        for kind in ("trained", "linear") if 1 <= sizes[0] / len(gold) <= FORECAST_REACH else ():
            outlook = belief.at(*sizes, linear=kind == "linear")
            ends = pd.DataFrame(vars(outlook)).quantile(list(INTERVAL)).set_axis(["low", "high"])
            forecast = {f"{name}_{end}": value for (name, end), value in ends.unstack().items()}
            row = drawn | {"students": kind, "at": sizes[0], "p_helps": outlook.p_helps} | forecast
            yield row | (linear if kind == "linear" else {})
