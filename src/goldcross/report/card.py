"""Score and calibrate the model that `goldcross fit` trained, and describe it in a model card."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goldcross.core.calibration import Calibration, calibrate
from goldcross.core.fold_auc import FoldAUC
from goldcross.core.training_sets import images_of
from goldcross.data.dataset import Dataset
from goldcross.data.depth import jpeg_side
from goldcross.decision.case import Candidate
from goldcross.decision.estimator import ranked_classes
from goldcross.model.card import ModelCard
from goldcross.report.render import render
from goldcross.report.specs import ModelFacts
from goldcross.training.parts import Part

# Each part with the logits of its held-out images, of shape (held-out images, classes).
Predicted = list[tuple[Part, np.ndarray]]


class _AUC(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class _Score:
    images: int
    auc: _AUC
    classes: dict[str, _AUC]
    labeler_auc: float | None  # On the same images. None if any part used no labeler.


def model_card(facts: ModelFacts, dataset: Dataset, predicted: Predicted) -> ModelCard:
    """The calibration and the texts of the final model.

    `predicted` holds the outer folds in order, and then the final part.
    """
    *folds, tested = predicted
    final = tested[0]
    # The logits of a fold that picked another method say nothing about the final model's.
    same_method = [fold for fold in folds if _picked(fold[0]) == _picked(final)]
    calibration = _calibrate(dataset, same_method)
    gold = images_of([stage.only(stage.gold) for stage in final.training_sets])
    content = {
        "facts": facts,
        "data": dataset,
        "cautions": [note.text for note in dataset.notes if note.kind == "caution"],
        "other_notes": [note.text for note in dataset.notes if note.kind != "caution"],
        "picked": _picked(final),
        "jpeg_side": jpeg_side(facts.size),
        "test": _score(dataset, [tested], calibration),
        # The calibration was fitted on the folds' labels, so the folds are scored without it.
        "nested": _score(dataset, folds, _calibrate(dataset, [])),
        "fold_picks": Counter(str(_picked(part)) for part, _ in folds if part.training_sets),
        "n_gold": len(gold),
        "n_weak": len(images_of(final.training_sets)) - len(gold),
        "gold_counts": dict(zip(dataset.classes, dataset.targets[gold].sum(axis=0), strict=True)),
        "n_calibration": sum(len(part.held_out) for part, _ in same_method),
        "calibration": calibration,
    }
    return ModelCard(
        classes=dataset.classes,
        task=dataset.task,
        scale=calibration.scale,
        shifts=calibration.shifts.tolist(),
        intensity_scales=dataset.scales,
        readme=render("card.md", **content),
        summary=render("fit.txt", **content),
    )


def _picked(part: Part) -> Candidate:
    return Candidate(part.method, part.labeler or None)


def _calibrate(dataset: Dataset, folds: Predicted) -> Calibration:
    """With no folds, the result leaves the logits as they are."""
    images = np.concatenate([np.empty(0, int), *(part.held_out for part, _ in folds)])
    logits = np.vstack([np.empty((0, len(dataset.classes))), *(logits for _, logits in folds)])
    return calibrate(logits, dataset.targets[images], exclusive=dataset.exclusive)


def _score(dataset: Dataset, parts: Predicted, calibration: Calibration) -> _Score | None:
    """None if no part holds both a positive and a negative image of any class."""
    images = np.concatenate([part.held_out for part, _ in parts])
    fold_auc, start = FoldAUC(dataset.targets[images], dataset.group[images]), 0
    for part, logits in parts:
        predictors = {
            "model": calibration.log_probabilities(logits),
            "labeler": part.labeler_scores,
        }
        for name, scores in predictors.items():
            if len(scores):
                fold_auc.add(name, start + np.arange(len(scores)), scores, ranked_classes(dataset))
        start += len(logits)
    if not (columns := fold_auc.scored("model")):
        return None

    def model_auc(columns: list[int]) -> _AUC:
        measured = fold_auc.measure(columns)
        return _AUC(measured.auc["model"], *measured.interval("model"))

    always_a_labeler = all(part.labeler for part, logits in parts if len(logits))
    return _Score(
        images=len(images),
        auc=model_auc(columns),
        classes={dataset.classes[column]: model_auc([column]) for column in columns},
        labeler_auc=fold_auc.measure(columns).auc["labeler"] if always_a_labeler else None,
    )
