"""Score each labeler on the test split: on its own question, on the task, and after filtering."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from goldcross.analysis.estimates import Estimate
from goldcross.analysis.specs import AssessedLabeler
from goldcross.base.records import Row
from goldcross.core import metrics
from goldcross.core.gains import seed_draws
from goldcross.core.resampling import influence, resampling_noise, share_influence
from goldcross.data.dataset import Dataset
from goldcross.labeling.labeler import Labeler

_MISTAKES_SHOWN = 24
# The columns of each table, after `dataset` and `labeler`.
_COLUMNS = {
    "labelers": [
        *("accuracy", "auc", "task_auc", "projection", "threshold", "positive", "n_test"),
        *("accuracy_low", "accuracy_high", "auc_low", "auc_high", "task_auc_low", "task_auc_high"),
    ],
    "filters": [
        *("filter", "coverage", "accuracy", "balance", "warning"),
        *("coverage_low", "coverage_high", "accuracy_low", "accuracy_high"),
    ],
    "confusion": ["truth", "answer", "count", "share", "exclusive"],
    "mistakes": ["position", "truth", "answer", "score"],
}

# A statistic's value, and the influence of each test image on it, of shape (test images,).
_Statistic = tuple[float, np.ndarray]


def assess_labelers(
    labelers: list[AssessedLabeler],
    scores: Iterable[list[np.ndarray]],
    datasets: Mapping[str, Dataset],
) -> tuple[dict[str, pd.DataFrame], dict[str, np.ndarray]]:
    """The tables `labelers`, `filters`, `confusion` and `mistakes`, and the first one's draws.

    `scores` holds each labeler's arrays, of shape (images, answers). A graded labeler has one for
    each seed, and any other has just one. An ensemble's array has a third axis for its members.
    The draws are those behind the intervals of `accuracy` and `task_auc`, each (rows, DRAWS).
    """
    rows: dict[str, list[Row]] = {table: [] for table in _COLUMNS}
    draws: dict[str, list[np.ndarray]] = {"accuracy": [], "task_auc": []}
    for spec, arrays in zip(labelers, scores, strict=True):
        dataset, found = datasets[spec.dataset], dict[str, list[Row]]()
        seeds = [_Assessment(spec, dataset, own) for own in arrays]
        groups, first = dataset.group[dataset.labelled_in("test")], seeds[0]
        for projection in spec.projections:
            estimates = _estimates([own.scores(projection) for own in seeds], groups)
            found.setdefault("labelers", []).append(
                _columns(estimates) | first.describe(projection)
            )
            for name, own in draws.items():
                own.append(estimates[name].draws)
        found["filters"] = [
            _columns(_estimates([own.filtered(name) for own in seeds], groups))
            | first.describe_filter(name)
            for name in spec.filters
        ]
        if len(seeds) == 1:
            found |= {"confusion": [*first.confusion_rows()], "mistakes": [*first.mistake_rows()]}
        for table, own_rows in found.items():
            rows[table] += [{"dataset": spec.dataset, "labeler": spec.name, **r} for r in own_rows]
    tables = {
        table: pd.DataFrame(rows[table], columns=["dataset", "labeler", *columns])
        for table, columns in _COLUMNS.items()
    }
    return tables, {name: np.array(own) for name, own in draws.items()}


def _estimates(by_seed: list[dict[str, _Statistic]], groups: np.ndarray) -> dict[str, Estimate]:
    """Each statistic's mean over the seeds, with draws that cover those and the test groups."""
    names = list(by_seed[0])
    values = np.array([[own[name][0] for own in by_seed] for name in names])
    influences = (np.mean([own[name][1] for own in by_seed], axis=0) for name in names)
    means = values.mean(axis=1)
    draws = resampling_noise(influences, groups) + (seed_draws(values) if by_seed[1:] else means)
    return dict(zip(names, map(Estimate, means.tolist(), draws.T, strict=True), strict=True))


def _columns(estimates: Mapping[str, Estimate]) -> Row:
    """The columns NAME, NAME_low and NAME_high of each statistic."""
    row: Row = {}
    for name, estimate in estimates.items():
        low, high = np.clip(estimate.bounds, 0, 1).tolist()
        row |= {name: estimate.mean, f"{name}_low": low, f"{name}_high": high}
    return row


class _Assessment:
    """One labeler's answers on the test split, beside the true answers."""

    def __init__(self, spec: AssessedLabeler, dataset: Dataset, scores: np.ndarray) -> None:
        self._spec, self._dataset, self._all_scores = spec, dataset, scores
        self._gold, self._test = dataset.labelled_in("train"), dataset.labelled_in("test")
        unfiltered = self._labeler("none")
        self._question = unfiltered.question
        # These three have shape (test images, answers).
        self._truth = self._question.truth(dataset.targets[self._test])
        self._scores = unfiltered.own_scores(self._gold)[self._test]
        self._predicted = unfiltered.answers(self._gold)[0][self._test]

    def scores(self, projection: str) -> dict[str, _Statistic]:
        ranking = self._question.ranking(self._scores)
        task_scores = self._question.project(ranking, projection)
        return {
            "accuracy": share_influence(self._correct, np.ones_like(self._correct)),
            "auc": _auc(self._truth, ranking),
            "task_auc": _auc(self._dataset.targets[self._test], task_scores),
        }

    def describe(self, projection: str) -> Row:
        return {
            "projection": projection,
            "threshold": self._spec.rule.threshold,
            "positive": self._question.answers[1] if self._question.binary else None,
            "n_test": len(self._test),
        }

    def filtered(self, name: str | float) -> dict[str, _Statistic]:
        kept = self._labeler(name).answers(self._gold)[1][self._test]
        return {
            "coverage": share_influence(kept, np.ones_like(kept)),
            "accuracy": share_influence(self._correct, kept),
        }

    def describe_filter(self, name: str | float) -> Row:
        labeler = self._labeler(name)
        kept = labeler.answers(self._gold)[1][self._test]
        shares = (self._predicted & kept).sum(axis=0) / np.maximum(kept.sum(axis=0), 1)
        pairs = zip(self._question.answers, shares, strict=True)
        return {
            "filter": name,
            "balance": "; ".join(f"{share:.0%} {answer}" for answer, share in pairs),
            "warning": labeler.collapse_warning(self._gold),
        }

    def confusion_rows(self) -> Iterator[Row]:
        counts = self._truth.T.astype(int) @ self._predicted
        for (row, truth), (column, answer) in product(enumerate(self._question.answers), repeat=2):
            total = self._truth[:, row].sum()
            yield {
                "truth": truth,
                "answer": answer,
                "count": counts[row, column],
                "share": counts[row, column] / total if total else np.nan,
                "exclusive": self._question.exclusive,
            }

    def mistake_rows(self) -> Iterator[Row]:
        """The most confident mistakes, spread over the answers so that no one answer takes all."""
        answers = np.array(self._question.answers)
        images, columns = np.nonzero(self._predicted & ~self._truth)
        scores = self._scores[images, columns]
        wrong = pd.DataFrame({"image": images, "answer": columns, "score": scores})
        wrong["rank"] = wrong.groupby("answer").score.rank(method="first", ascending=False)
        shown = wrong.sort_values(["rank", "score"], ascending=[True, False]).head(_MISTAKES_SHOWN)
        shown = shown.sort_values("score", ascending=False)
        for image, answer, score in zip(shown.image, shown.answer, shown.score, strict=True):
            yield {
                "position": self._test[image],
                "truth": ", ".join(answers[self._truth[image]]) or "none",
                "answer": answers[answer],
                "score": score,
            }

    @cached_property
    def _correct(self) -> np.ndarray:
        correct = metrics.right(self._truth, self._predicted, exclusive=self._question.exclusive)
        return np.broadcast_to(correct, self._truth.shape)

    def _labeler(self, filter_name: str | float) -> Labeler:
        rule = replace(self._spec.rule, filter=filter_name)
        return Labeler(self._dataset, rule, self._all_scores)


def _auc(truth: np.ndarray, scores: np.ndarray) -> _Statistic:
    return metrics.macro_auc(truth, scores), influence(truth, scores)
