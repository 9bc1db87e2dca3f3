"""A labeler's flip rates on the gold images, and what they do to a student's threshold."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from goldcross.base.files import Settings
from goldcross.core.gains import DRAWS, INTERVAL
from goldcross.core.question import Question
from goldcross.decision.case import Case
from goldcross.noise.dependence import image_dependence
from goldcross.noise.posterior import flip_matrix, shifted_threshold
from goldcross.noise.transitions import Transition, cost_of_groups, estimate_transition


def flip_rows(case: Case, question: Question, hard: np.ndarray) -> Iterator[Settings]:
    """Each answer against the rest. Of two, the positive says it all; more have no threshold."""
    truth, said = question.truth(case.dataset.targets[case.gold]), hard[case.gold]
    groups = case.groups[case.gold]
    p_dependence = _dependence(case, question, truth, said)
    for column in [1] if question.binary else range(len(question.answers)):
        pair = truth[:, column], said[:, column]
        found = estimate_transition(*pair, n_classes=2, groups=groups)
        cost = cost_of_groups(pair[0] != pair[1], groups)
        yield {
            "answer": question.answers[column],
            **_rate("rho0", found, 0, 1),
            **_rate("rho1", found, 1, 0),
            **({} if question.multi_class else _threshold(found, cost)),
            "p_dependence": p_dependence,
        }


def transition_rows(case: Case, question: Question, hard: np.ndarray) -> Iterator[Settings]:
    if not question.exclusive:
        return
    pair = question.truth(case.dataset.targets[case.gold]), hard[case.gold]
    found = estimate_transition(
        *map(question.as_labels, pair), n_classes=hard.shape[1], groups=case.groups[case.gold]
    )
    for (row, truth), (column, answer) in product(enumerate(question.answers), repeat=2):
        yield {"truth": truth, "answer": answer, **_rate("rate", found, row, column)}


def _dependence(case: Case, question: Question, *answers: np.ndarray) -> float | None:
    """One p-value for the labeler: that of its most telling finding, times their number."""
    # Copies of a picture share their features and their label, whatever the noise.
    single = np.unique(case.dataset.row[case.gold], return_index=True)[1]
    truth, said = (question.as_labels(own[single]).reshape(len(single), -1).T for own in answers)
    features = case.features[case.gold[single]]
    tests = [
        p for pair in zip(truth, said, strict=True) if (p := image_dependence(features, *pair))
    ]
    return min(1, min(tests) * len(tests)) if tests else None


def _rate(name: str, found: Transition, row: int, column: int) -> Settings:
    count = int(found.counts[row].sum())
    return {
        name: float(found.matrix[row, column]) if count else None,
        f"{name}_low": float(found.low[row, column]),
        f"{name}_high": float(found.high[row, column]),
        f"{name}_n": count,
    }


def _threshold(found: Transition, cost: float) -> Settings:
    """At 0 a student would always give the answer, and at 1 never."""
    seen = found.counts.sum(axis=1).all()
    estimate = shifted_threshold(found.matrix).clip(0, 1) if seen else np.nan
    (kept, raised), (missed, caught) = found.counts / cost + 0.5
    rates = np.random.default_rng(0).beta([raised, missed], [kept, caught], (DRAWS, 2))
    draws = shifted_threshold(flip_matrix(*rates.T)).clip(0, 1)
    # A draw that is no better than chance has no threshold, and counts against both ends.
    low, high = (np.quantile(np.nan_to_num(draws, nan=end), INTERVAL[end]) for end in (0, 1))
    return {
        "threshold": None if np.isnan(estimate) else float(estimate),
        "threshold_low": float(low),
        "threshold_high": float(high),
    }
