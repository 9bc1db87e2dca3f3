"""Calibrate and score the student of `fit --student`, from the predictions of its parts."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from goldcross.core.calibration import Calibration, calibrate
from goldcross.core.fold_auc import FoldAUC
from goldcross.core.head.scores import Interval, Scores
from goldcross.core.training_sets import images_of
from goldcross.data.dataset import Dataset
from goldcross.decision.case import Candidate
from goldcross.decision.estimator import ranked_classes
from goldcross.model.labelled import LabelledPredictions
from goldcross.training.parts import TAUGHT, Part

# Each part with the logits of its held-out images, of shape (held-out images, classes).
Predicted = list[tuple[Part, np.ndarray]]


@dataclass(frozen=True)
class StudentResult:
    picked: Candidate
    fold_picks: Counter[str]  # How many of the outer folds picked each method.
    n_gold: int
    n_weak: int
    calibration: Calibration
    n_calibration: int
    held_out: LabelledPredictions
    scores: Scores  # Of the held-out predictions, compared within each fold.
    labeler_auc: float | None  # On the same images. None if any fold used no labeler.
    test: LabelledPredictions

    @property
    def is_taught(self) -> bool:
        return self.picked.method == TAUGHT


def student_result(dataset: Dataset, predicted: Predicted) -> StudentResult:
    """`predicted` holds the outer folds in order, and then the final part."""
    *folds, tested = predicted
    final = tested[0]
    # The logits of a fold that picked another method say nothing about the final model's.
    same_method = [fold for fold in folds if _picked(fold[0]) == _picked(final)]
    calibration = _calibrate(dataset, same_method)
    gold = images_of([stage.only(stage.gold) for stage in final.training_sets])

    def calibrated(parts: Predicted) -> LabelledPredictions:
        images, logits = _joined(dataset, parts)
        return LabelledPredictions.of(
            dataset, images, np.exp(calibration.log_probabilities(logits))
        )

    scores, labeler_auc = _score_folds(dataset, folds)
    return StudentResult(
        picked=_picked(final),
        fold_picks=Counter(str(_picked(part)) for part, _ in folds if part.training_sets),
        n_gold=len(gold),
        n_weak=len(images_of(final.training_sets)) - len(gold),
        calibration=calibration,
        n_calibration=sum(len(part.held_out) for part, _ in same_method),
        held_out=calibrated(folds),
        scores=scores,
        labeler_auc=labeler_auc,
        test=calibrated([tested]),
    )


def _picked(part: Part) -> Candidate:
    return Candidate(part.method, part.labeler or None)


def _joined(dataset: Dataset, parts: Predicted) -> tuple[np.ndarray, np.ndarray]:
    images = np.concatenate([np.empty(0, int), *(part.held_out for part, _ in parts)])
    return images, np.vstack([np.empty((0, len(dataset.classes))), *(own for _, own in parts)])


def _calibrate(dataset: Dataset, folds: Predicted) -> Calibration:
    """With no folds, the result leaves the logits as they are."""
    images, logits = _joined(dataset, folds)
    return calibrate(logits, dataset.targets[images], exclusive=dataset.exclusive)


def _score_folds(dataset: Dataset, folds: Predicted) -> tuple[Scores, float | None]:
    # The calibration is fitted on the folds' labels, so the folds are scored without it.
    images, unchanged = _joined(dataset, folds)[0], _calibrate(dataset, [])
    fold_auc, start = FoldAUC(dataset.targets[images], dataset.group[images]), 0
    for part, logits in folds:
        predictors = {"model": unchanged.log_probabilities(logits), "labeler": part.labeler_scores}
        for name, scores in predictors.items():
            if len(scores):
                fold_auc.add(name, start + np.arange(len(scores)), scores, ranked_classes(dataset))
        start += len(logits)
    if not (columns := fold_auc.scored("model")):
        return Scores(None, {}, None, None), None

    def model_auc(columns: list[int]) -> Interval:
        measured = fold_auc.measure(columns)
        return Interval(measured.auc["model"], *measured.interval("model"))

    by_class = {column: model_auc([column]) for column in columns}
    always_a_labeler = all(part.labeler for part, logits in folds if len(logits))
    labeler_auc = fold_auc.measure(columns).auc["labeler"] if always_a_labeler else None
    return Scores(model_auc(columns), by_class, None, None), labeler_auc
