"""The back-test: repeat the decision on each draw of a grid, and score heads on the test split."""

from collections.abc import Iterator

import numpy as np

from goldcross.base.logs import progress
from goldcross.base.records import Row
from goldcross.core import metrics
from goldcross.core.gains import INTERVAL
from goldcross.data.draw import Count, draw_cell
from goldcross.decision.case import Candidate, Case
from goldcross.decision.choice import choose
from goldcross.decision.estimator import MERGE, CrossValidation
from goldcross.decision.posterior import FORECAST_REACH, CurvePosterior, Forecast
from goldcross.labeling.methods import USUAL_CANDIDATES


def replay_draws(
    case: Case,
    draws: list[tuple[Count, Count, int]],
    draw: str,
    methods: list[str] = USUAL_CANDIDATES,
) -> list[Row]:
    """A row for each draw, each gold count that it forecasts, and each kind of student.

    The case must have one labeler. Each of `draws` is a gold count, a weak count and a seed, and
    `draw` says how gold images are picked. A draw forecasts its own gold count and larger ones.
    """
    rows: list[Row] = []
    for n_gold, n_weak, seed in progress(draws, len(draws), "Back-test, draw"):
        gold_counts = [count for count, *rest in draws if rest == [n_weak, seed]]
        rows += _replay(case, n_gold, gold_counts, n_weak, seed, draw, methods)
    return rows


def _replay(
    case: Case,
    n_gold: Count,
    gold_counts: list[Count],
    n_weak: Count,
    seed: int,
    draw: str,
    methods: list[str],
) -> Iterator[Row]:
    dataset, (labeler,) = case.dataset, case.labelers
    gold, weak = draw_cell(dataset, n_gold, n_weak, seed, draw)
    validation = CrossValidation(case.subsample(gold, weak), methods)
    if not (validation.classes and len(weak)):
        return
    evidence, picked = validation.evidence(), choose(validation)
    posterior, test = CurvePosterior(evidence, labeler), dataset.labelled_in("test")

    def test_auc(candidate: Candidate) -> float:
        head = case.head(case.training_sets(candidate, gold, weak))
        return metrics.macro_auc(dataset.targets[test], case.features[test] @ head)

    decision: Row = {
        "n_gold": len(gold),
        "n_weak": len(dataset.pool) if n_weak == "all" else n_weak,
        "seed": seed,
        "cv_gold_only_auc": evidence.measured.auc.get(Candidate(), 0.5),
        "cv_accuracy": validation.accuracy(labeler),
        "picked": picked.method,
    }
    heads = {"gold_only": Candidate(), "merged": Candidate(MERGE, labeler), "picked": picked}
    head_aucs: Row = {f"{name}_auc": test_auc(candidate) for name, candidate in heads.items()}
    for count in gold_counts:
        later_gold, later_weak = map(len, draw_cell(dataset, count, n_weak, seed, draw))
        if 1 <= later_gold / len(gold) <= FORECAST_REACH:
            # A trained student's test AUCs come from the grid's cells, so only heads get them here.
            for students, aucs in (("trained", {}), ("linear", head_aucs)):
                forecast = posterior.at(later_gold, later_weak, linear=students == "linear")
                yield {
                    **decision,
                    "students": students,
                    "at": later_gold,
                    **_summary(forecast),
                    **aucs,
                }


def _summary(forecast: Forecast) -> Row:
    row: Row = {"verdict": forecast.verdict, "p_helps": forecast.p_helps}
    for name, draws in (("gold_only", forecast.gold_only), ("merged", forecast.merged)):
        row[f"{name}_low"], row[f"{name}_high"] = np.quantile(draws, INTERVAL).tolist()
    return row
