"""A labeler's flip rates on the gold images, and how they move a student's threshold.

`rho0` is the false positive rate, and `rho1` the false negative rate. `hard` holds the labeler's
answers for all images, (images, answers).
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from goldcross.base.records import Row
from goldcross.core.design_effect import design_effect
from goldcross.core.gains import DRAWS, INTERVAL
from goldcross.core.question import Question
from goldcross.decision.case import Case
from goldcross.noise.dependence import image_dependence
from goldcross.noise.posterior import flip_matrix, shifted_threshold
from goldcross.noise.transitions import Transition, estimate_transition


def flip_rows(case: Case, question: Question, hard: np.ndarray) -> Iterator[Row]:
    """A row for each answer against the rest, or for a binary question, for the positive answer.

    A multi-class student picks the top class, so those rows have no threshold.
    """
    truth, given = question.truth(case.dataset.targets[case.scored]), hard[case.scored]
    groups = case.groups[case.scored]
    p_dependence = _p_dependence(case, question, truth, given)
    for column in [1] if question.binary else range(len(question.answers)):
        found = estimate_transition(truth[:, column], given[:, column], n_classes=2, groups=groups)
        effect = design_effect(truth[:, column] != given[:, column], groups)
        yield {
            "answer": question.answers[column],
            **_rate("rho0", found, 0, 1),
            **_rate("rho1", found, 1, 0),
            **({} if question.multi_class else _threshold(found, effect)),
            "p_dependence": p_dependence,
        }


def transition_rows(case: Case, question: Question, hard: np.ndarray) -> Iterator[Row]:
    """A row for each pair of a true and a given answer, if the answers are exclusive."""
    if not question.exclusive:
        return
    found = estimate_transition(
        question.as_labels(question.truth(case.dataset.targets[case.scored])),
        question.as_labels(hard[case.scored]),
        n_classes=hard.shape[1],
        groups=case.groups[case.scored],
    )
    for (row, truth), (column, answer) in product(enumerate(question.answers), repeat=2):
        yield {"truth": truth, "answer": answer, **_rate("rate", found, row, column)}


def _p_dependence(
    case: Case, question: Question, truth: np.ndarray, given: np.ndarray
) -> float | None:
    """The p-value for errors that depend on the image, with Bonferroni's correction for classes."""
    # Identical files share their features and their label, which would look like dependence.
    unique = np.unique(case.dataset.row[case.scored], return_index=True)[1]
    features = case.features[case.scored[unique]]
    columns = (
        question.as_labels(each[unique]).reshape(len(unique), -1).T for each in (truth, given)
    )
    tests = [p for pair in zip(*columns, strict=True) if (p := image_dependence(features, *pair))]
    return min(1, min(tests) * len(tests)) if tests else None


def _rate(name: str, found: Transition, row: int, column: int) -> Row:
    count = int(found.counts[row].sum())
    return {
        name: float(found.matrix[row, column]) if count else None,
        f"{name}_low": float(found.low[row, column]),
        f"{name}_high": float(found.high[row, column]),
        f"{name}_n": count,
    }


def _threshold(found: Transition, effect: float) -> Row:
    """The true probability above which a student of these labels would give the answer.

    At 0 the student would always give it, and at 1 never. The interval comes from the Jeffreys
    posterior of the two flip rates, with the counts divided by the design effect.
    """
    both_seen = found.counts.sum(axis=1).all()
    estimate = shifted_threshold(found.matrix).clip(0, 1) if both_seen else np.nan
    (true_negative, false_positive), (false_negative, true_positive) = found.counts / effect + 0.5
    rates = np.random.default_rng(0).beta(
        [false_positive, false_negative], [true_negative, true_positive], (DRAWS, 2)
    )
    draws = shifted_threshold(flip_matrix(*rates.T)).clip(0, 1)
    # A draw that is no better than chance has no threshold, so it widens the interval at both ends.
    low, high = (np.quantile(np.nan_to_num(draws, nan=end), INTERVAL[end]) for end in (0, 1))
    return {
        "threshold": None if np.isnan(estimate) else float(estimate),
        "threshold_low": float(low),
        "threshold_high": float(high),
    }
