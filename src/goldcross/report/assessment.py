"""A model's scores on some labelled images, in the form that the card and `evaluate` share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from goldcross.core.head.scores import Interval, Scores, score_predictions
from goldcross.core.operating_point import measured_rate, operating_point
from goldcross.model.labelled import LabelledPredictions
from goldcross.report.numbers import between, count, percent, score


@dataclass(frozen=True)
class ClassScore:
    """One class against the rest."""

    name: str
    column: int
    positives: int
    negatives: int
    auc: Interval | None
    threshold: float | None = None
    sensitivity: Interval | None = None  # Only on images that took no part in the threshold.
    specificity: Interval | None = None
    needed: int | None = None  # The positives that a threshold takes, where there are too few.


@dataclass(frozen=True)
class Assessment:
    predictions: LabelledPredictions
    auc: Interval | None  # The mean over the classes that can be scored.
    classes: list[ClassScore]  # Of a binary task, only the positive class.

    @property
    def images(self) -> int:
        return len(self.predictions.images)

    @property
    def thresholds(self) -> dict[str, float]:
        return {own.name: own.threshold for own in self.classes if own.threshold is not None}


def assess_held_out(found: LabelledPredictions, scores: Scores, sensitivity: float) -> Assessment:
    """Add thresholds for the `sensitivity` to the `scores` of some held-out predictions."""
    rows = []
    for row in _class_scores(found, scores):
        truth, probabilities = found.targets[:, row.column], found.probabilities[:, row.column]
        point = operating_point(truth, probabilities, found.groups, sensitivity)
        needed = point.needed if point.threshold is None else None
        rows.append(
            replace(row, threshold=point.threshold, specificity=point.specificity, needed=needed)
        )
    return Assessment(found, scores.auc, rows)


def assess_new_images(found: LabelledPredictions, thresholds: Mapping[str, float]) -> Assessment:
    """Score a finished model, and measure what its `thresholds` reach."""
    exclusive = found.task != "multi-label"
    scores = score_predictions(
        found.targets, found.probabilities, found.groups, exclusive=exclusive
    )
    rows = _class_scores(found, scores)
    for number, row in enumerate(rows):
        if (threshold := thresholds.get(row.name)) is not None:
            truth = found.targets[:, row.column]
            is_right = (found.probabilities[:, row.column] >= threshold) == truth
            rows[number] = replace(
                row,
                threshold=threshold,
                sensitivity=measured_rate(is_right[truth], found.groups[truth]),
                specificity=measured_rate(is_right[~truth], found.groups[~truth]),
            )
    return Assessment(found, scores.auc, rows)


def _class_scores(found: LabelledPredictions, scores: Scores) -> list[ClassScore]:
    aucs = {1: scores.auc} if found.task == "binary" else scores.classes
    counts = np.sum(found.targets, axis=0).tolist()
    return [
        ClassScore(
            name, column, counts[column], len(found.images) - counts[column], aucs.get(column)
        )
        for column, name in enumerate(found.classes)
        if column or found.task != "binary"
    ]


def class_table(assessment: Assessment) -> pd.DataFrame:
    """A table of text with a row for each class, and no empty column."""
    table = pd.DataFrame(
        {
            "Class": row.name,
            "Positives": count(row.positives),
            "Negatives": count(row.negatives),
            "AUC": auc_text(row.auc),
            "Threshold": threshold_text(row),
            "Sensitivity": rate_text(row.sensitivity),
            "Specificity": rate_text(row.specificity),
        }
        for row in assessment.classes
    )
    return table.loc[:, table.ne("").any()]


def auc_text(auc: Interval | None) -> str:
    return f"{score(auc.value)} ({between(auc.low, auc.high)})" if auc else "too few labels"


def rate_text(rate: Interval | None) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)})" if rate else ""


def threshold_text(row: ClassScore) -> str:
    if row.threshold is None:
        return f"needs {count(row.needed)} positives" if row.needed else ""
    return f"{row.threshold:.3g}"
