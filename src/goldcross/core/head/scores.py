"""A model's AUCs, each with its 90% interval."""

from dataclasses import dataclass

import numpy as np

from goldcross.core.fold_auc import Z_90, FoldAUC, Measured
from goldcross.core.verdicts import FEWEST_OF_A_CLASS

MODEL, WITHOUT_LABELER = "model", "without the labeler"


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scores:
    auc: Interval | None  # The mean over `classes`. None if no class can be scored.
    classes: dict[int, Interval]  # By column. A binary task has only its positive class.
    without_labeler: Interval | None = None  # The AUC of the same head on gold labels alone.
    labeler_gain: Interval | None = None


def ranked_columns(n_classes: int, *, exclusive: bool) -> list[int]:
    """The classes to score. Of two exclusive classes, both have the same AUC."""
    return [1] if exclusive and n_classes == 2 else list(range(n_classes))


def has_enough_labels(scores: Scores, targets: np.ndarray) -> bool:
    """Whether the labels that were scored, (images, classes), support showing an interval."""
    positives = targets[:, list(scores.classes)].sum(axis=0)
    return bool((np.minimum(positives, len(targets) - positives) >= FEWEST_OF_A_CLASS).any())


def score_predictions(
    targets: np.ndarray, probabilities: np.ndarray, groups: np.ndarray, *, exclusive: bool
) -> Scores:
    """The scores of one fixed model. The arrays are (images, classes), and `groups` (images,)."""
    folds, columns = FoldAUC(targets, groups), ranked_columns(targets.shape[1], exclusive=exclusive)
    folds.add(MODEL, np.arange(len(targets)), probabilities, columns)
    return scores_of(folds)


def scores_of(folds: FoldAUC) -> Scores:
    """From the predictor `MODEL`, and `WITHOUT_LABELER` if it was added too."""
    if not (columns := folds.scored(MODEL)):
        return Scores(None, {})
    classes = {column: _interval(folds.measure([column]), MODEL) for column in columns}
    measured = folds.measure(columns)
    auc = _interval(measured, MODEL)
    if WITHOUT_LABELER not in measured.auc:
        return Scores(auc, classes)
    alone = _interval(measured, WITHOUT_LABELER)
    # The covariance is on the arcsine scale, and the AUC's slope there brings it back.
    middle = np.clip((auc.value + alone.value) / 2, 0.02, 0.98)
    error = np.sqrt([1, -1] @ measured.among([MODEL, WITHOUT_LABELER]) @ [1, -1])
    margin = float(Z_90 * error * np.pi / 2 * np.sqrt(middle * (1 - middle)))
    gain = auc.value - alone.value
    return Scores(auc, classes, alone, Interval(gain, gain - margin, gain + margin))


def _interval(measured: Measured, name: str) -> Interval:
    return Interval(measured.auc[name], *measured.interval(name))
