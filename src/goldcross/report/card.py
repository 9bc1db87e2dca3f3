"""Score what `fit` has trained, calibrate it, and write its model card."""

from collections import Counter
from pathlib import Path

import numpy as np

from goldcross.base.files import Location, Settings, read_arrays, write_json
from goldcross.core.calibration import Calibration, calibrate
from goldcross.core.fold_auc import FoldAUC
from goldcross.core.training_sets import images_of
from goldcross.data.dataset import Dataset
from goldcross.data.depth import jpeg_side
from goldcross.decision.case import Candidate
from goldcross.decision.estimator import ranked_classes
from goldcross.report.render import render
from goldcross.training.parts import Part

Predicted = list[tuple[Part, np.ndarray]]  # With the logits of its held-out images.


def write_card(spec: Settings, inputs: Settings, output: Location) -> None:
    dataset = Dataset.load(inputs["labels"])
    logits = (read_arrays(Path(folder, "predictions.npz"))["logits"] for folder in inputs["learnt"])
    *folds, tested = zip(map(Part.load, inputs["parts"]), logits, strict=True)
    final = tested[0]
    # Another method's logits say nothing of this one's.
    alike = [fold for fold in folds if _picked(fold[0]) == _picked(final)]
    calibration = _calibrate(dataset, alike)
    gold = images_of([lesson.only(lesson.gold) for lesson in final.lessons])
    facts = spec | {
        "data": dataset,
        "cautions": [note for note in dataset.notes if "too high" in note],
        "picked": _picked(final),
        "jpeg_side": jpeg_side(spec["size"]),
        "test": _score(dataset, [tested], calibration),
        # Without the correction, which has seen these labels.
        "nested": _score(dataset, folds, _calibrate(dataset, [])),
        "fold_picks": Counter(str(_picked(part)) for part, _ in folds if part.lessons),
        "n_gold": len(gold),
        "n_weak": len(images_of(final.lessons)) - len(gold),
        "counts": dict(zip(dataset.classes, dataset.targets[gold].sum(axis=0), strict=True)),
        "n_calibration": sum(len(part.held_out) for part, _ in alike),
        "calibration": calibration,
    }
    content: Settings = {name: render(name, facts) for name in ("card.md", "fit.txt")}
    content |= {"scale": calibration.scale, "shifts": calibration.shifts.tolist()}
    content["intensity_scales"] = dataset.scales
    write_json(output, content | {"classes": dataset.classes, "task": dataset.task})


def _picked(part: Part) -> Candidate:
    return Candidate(part.method, part.labeler or None)


def _calibrate(dataset: Dataset, folds: Predicted) -> Calibration:
    images = np.concatenate([np.empty(0, int), *(part.held_out for part, _ in folds)])
    logits = np.vstack([np.empty((0, len(dataset.classes))), *(own for _, own in folds)])
    return calibrate(logits, dataset.targets[images], exclusive=dataset.exclusive)


def _score(dataset: Dataset, parts: Predicted, calibration: Calibration) -> Settings | None:
    """None where no part holds both sides of a class."""
    images = np.concatenate([part.held_out for part, _ in parts])
    tally, start = FoldAUC(dataset.targets[images], dataset.group[images]), 0
    for part, logits in parts:
        predictors = {
            "model": calibration.log_probabilities(logits),
            "labeler": part.labeler_scores,
        }
        for name, scores in predictors.items():
            if len(scores):
                tally.add(name, start + np.arange(len(scores)), scores, ranked_classes(dataset))
        start += len(logits)
    if not (classes := tally.scored("model")):
        return None

    def described(columns: list[int]) -> list[float]:
        measured = tally.measure(columns)
        return [measured.auc["model"], *measured.interval("model")]

    each = {dataset.classes[column]: described([column]) for column in classes}
    shared = all(part.labeler for part, logits in parts if len(logits))
    labeler = tally.measure(classes).auc["labeler"] if shared else None
    return {"images": len(images), "auc": described(classes), "classes": each, "labeler": labeler}
