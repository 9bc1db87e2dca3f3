"""AUC, accuracy and calibration error, in NumPy alone so that a training job can use them."""

import numpy as np

MIN_IMAGES_PER_SIDE = 3  # An AUC needs this many positives, and as many negatives.
_CALIBRATION_BINS = 10


def placements(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each image, the share of the opposite class that it is ranked correctly against.

    All arrays have shape (images,), and a tie counts as half. The mean over either class is the
    AUC, and the spread gives its sampling variance (DeLong et al., 1988).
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
    """The mean of `class_aucs`, or NaN if no class can be scored. Both are (images, classes)."""
    aucs = list(class_aucs(targets, scores).values())
    return float(np.mean(aucs)) if aucs else np.nan


def right(targets: np.ndarray, predicted: np.ndarray, *, exclusive: bool) -> np.ndarray:
    """Which predictions are correct, from two bool arrays of shape (images, classes).

    The result is (images, 1) if the classes are exclusive, and otherwise (images, classes).
    """
    same = targets == predicted
    return same.all(axis=1, keepdims=True) if exclusive else same


def accuracy(targets: np.ndarray, predicted: np.ndarray, *, exclusive: bool) -> float:
    """The share of correct images, or of entries if multi-label. Both are (images, classes)."""
    return float(right(targets, predicted, exclusive=exclusive).mean())


def top_class(scores: np.ndarray) -> np.ndarray:
    """The highest-scoring class of each image, one-hot in the same shape (images, classes)."""
    return np.eye(scores.shape[1], dtype=bool)[scores.argmax(axis=1)]


def calibration_error(targets: np.ndarray, logits: np.ndarray, *, exclusive: bool) -> float:
    """The expected calibration error of the top class, or of every entry of a multi-label task.

    Both arrays are (images, classes), and `logits` has a sigmoid logit for each class.
    """
    probabilities = np.exp(-np.logaddexp(0, -logits.astype(float)))
    if exclusive:
        top = top_class(logits)
        confidence, correct = probabilities[top] / probabilities.sum(axis=1), targets[top]
    else:
        confidence, correct = probabilities.ravel(), targets.ravel()
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(confidence))


def scorable(targets: np.ndarray) -> np.ndarray:
    """Which columns of (images, classes) have enough positives and negatives for an AUC."""
    return np.minimum(targets.sum(axis=0), (~targets).sum(axis=0)) >= MIN_IMAGES_PER_SIDE
