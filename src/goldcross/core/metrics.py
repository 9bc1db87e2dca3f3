"""How good a set of scores is."""

import numpy as np

_CALIBRATION_BINS = 10


def placements(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each image, the share of the other side that it is ranked correctly against.

    Both arrays have shape (images,). The mean over either side is the AUC, and the spread is
    what resampling the images would do to it (DeLong et al., 1988).
    """
    result = np.empty(len(truth))
    for side, signed in ((truth, scores), (~truth, -scores)):
        others = np.sort(signed[~side])
        beaten = others.searchsorted(signed[side]) + others.searchsorted(signed[side], "right")
        result[side] = beaten / (2 * len(others))
    return result


def class_aucs(targets: np.ndarray, scores: np.ndarray) -> dict[int, float]:
    """ROC AUC of each column that can be scored. Both arrays have shape (images, classes)."""
    return {
        column: float(placements(targets[:, column], scores[:, column])[targets[:, column]].mean())
        for column in np.flatnonzero(scorable(targets)).tolist()
    }


def macro_auc(targets: np.ndarray, scores: np.ndarray) -> float:
    aucs = list(class_aucs(targets, scores).values())
    return float(np.mean(aucs)) if aucs else np.nan


def right(targets: np.ndarray, predicted: np.ndarray, *, exclusive: bool) -> np.ndarray:
    """Whether each image is right, or each entry where classes can occur together."""
    same = targets == predicted
    return same.all(axis=1, keepdims=True) if exclusive else same


def accuracy(targets: np.ndarray, predicted: np.ndarray, *, exclusive: bool) -> float:
    return float(right(targets, predicted, exclusive=exclusive).mean())


def top_class(scores: np.ndarray) -> np.ndarray:
    """One-hot rows, of the shape of `scores`."""
    return np.eye(scores.shape[1], dtype=bool)[scores.argmax(axis=1)]


def calibration_error(targets: np.ndarray, logits: np.ndarray, *, exclusive: bool) -> float:
    """Expected calibration error of the top class, or of every entry of a multi-label task."""
    probabilities = np.exp(-np.logaddexp(0, -logits.astype(float)))
    if exclusive:
        top = top_class(logits)
        stated, happened = probabilities[top] / probabilities.sum(axis=1), targets[top]
    else:
        stated, happened = probabilities.ravel(), targets.ravel()
    bins = np.minimum(stated * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, stated - happened)).sum() / len(stated))


MIN_IMAGES_PER_SIDE = 3


def scorable(targets: np.ndarray) -> np.ndarray:
    """Which columns have enough positives and negatives for an AUC."""
    return np.minimum(targets.sum(axis=0), (~targets).sum(axis=0)) >= MIN_IMAGES_PER_SIDE
