"""Score each labeler on the test split: on its own question, on the task, and filtered."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from goldcross.analysis.frames import write_frame
from goldcross.base.files import Location, Settings, read_arrays
from goldcross.core import metrics
from goldcross.core.gains import INTERVAL
from goldcross.core.hard_labels import collapse_warning
from goldcross.core.question import Question
from goldcross.core.resampling import influence, resampling_noise, share_influence
from goldcross.data.dataset import Dataset
from goldcross.labeling.labeler import Labeler

_MISTAKES_SHOWN = 24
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


def assess_labelers(
    spec: Settings, labels: list[Location], scores: list[Location], outputs: dict[str, Location]
) -> None:
    datasets = dict(zip(spec["datasets"], map(Dataset.load, labels), strict=True))
    assessments = [
        Assessment(asked, datasets[asked["dataset"]], read_arrays(path)["scores"])
        for asked, path in zip(spec["labelers"], scores, strict=True)
    ]
    for table, columns in _COLUMNS.items():
        rows = [
            (each.asked["dataset"], each.asked["labeler"], *row)
            for each in assessments
            for row in getattr(each, table)()
        ]
        write_frame(pd.DataFrame(rows, columns=["dataset", "labeler", *columns]), outputs[table])


@dataclass
class Assessment:
    """Each public method yields the rows of the table of its name."""

    asked: Settings
    dataset: Dataset
    scores: np.ndarray

    def __post_init__(self) -> None:
        self._question = Question.about(self.dataset, self.asked["covers"])
        self._test = self.dataset.labelled_in("test")
        self._truth = self._question.truth(self.dataset.targets[self._test])
        self._gold = self.dataset.labelled_in("train")
        self._scores = Labeler(self.dataset, self.asked, self.scores).own_scores(self._gold)

    def labelers(self) -> Iterator[tuple]:
        scores = self._question.ranking(self._scores[self._test])
        accuracy = share_influence(self._right, np.ones_like(self._right))
        auc = metrics.macro_auc(self._truth, scores), influence(self._truth, scores)
        positive = self._question.answers[1] if self._question.binary else None
        for projection in self.asked["projections"]:
            task = self.dataset.targets[self._test], self._question.project(scores, projection)
            values, ends = self._intervals(
                accuracy, auc, (metrics.macro_auc(*task), influence(*task))
            )
            yield *values, projection, self.asked["threshold"], positive, len(scores), *ends

    def filters(self) -> Iterator[tuple]:
        for name in self.asked["filters"]:
            hard, keep = self._weak_labels(name)
            warning = collapse_warning(hard, keep, self.dataset, self._question)
            keep = keep[self._test]
            shares = (self._hard & keep).sum(axis=0) / np.maximum(keep.sum(axis=0), 1)
            pairs = zip(self._question.answers, shares, strict=True)
            balance = "; ".join(f"{share:.0%} {answer}" for answer, share in pairs)
            coverage = share_influence(keep, np.ones_like(keep))
            values, ends = self._intervals(coverage, share_influence(self._right, keep))
            yield name, *values, balance, warning, *ends

    def confusion(self) -> Iterator[tuple]:
        counts = self._truth.T.astype(int) @ self._hard
        for (row, truth), (column, answer) in product(enumerate(self._question.answers), repeat=2):
            total = self._truth[:, row].sum()
            share = counts[row, column] / total if total else np.nan
            yield truth, answer, counts[row, column], share, self._question.exclusive

    def mistakes(self) -> Iterator[tuple]:
        """The surest wrong answers, taking the answers in turn so that no one fills the gallery."""
        answers, scores = np.array(self._question.answers), self._scores[self._test]
        images, said = np.nonzero(self._hard & ~self._truth)
        wrong = pd.DataFrame({"image": images, "said": said, "score": scores[images, said]})
        wrong["turn"] = wrong.groupby("said").score.rank(method="first", ascending=False)
        shown = wrong.sort_values(["turn", "score"], ascending=[True, False]).head(_MISTAKES_SHOWN)
        shown = shown.sort_values("score", ascending=False)
        for image, answer, score in zip(shown.image, shown.said, shown.score, strict=True):
            truth = ", ".join(answers[self._truth[image]]) or "none"
            yield self._test[image], truth, answers[answer], score

    def _intervals(self, *statistics: tuple[float, np.ndarray]) -> tuple[tuple, np.ndarray]:
        """From each statistic's value and influence: the values, and all low and high ends."""
        values, influences = zip(*statistics, strict=True)
        draws = values + resampling_noise(influences, self.dataset.group[self._test])
        return values, np.quantile(draws, INTERVAL, axis=0).clip(0, 1).T.ravel()

    @cached_property
    def _right(self) -> np.ndarray:
        right = metrics.right(self._truth, self._hard, exclusive=self._question.exclusive)
        return np.broadcast_to(right, self._truth.shape)

    @cached_property
    def _hard(self) -> np.ndarray:
        return self._weak_labels("none")[0][self._test]

    def _weak_labels(self, name: str | float) -> tuple[np.ndarray, np.ndarray]:
        return Labeler(self.dataset, self.asked | {"filter": name}, self.scores).answers(self._gold)
