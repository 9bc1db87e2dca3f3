"""Confident learning, method 2 (Northcutt et al., 2021), on out-of-sample probabilities."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from goldcross.noise.inputs import as_labels, as_probabilities, both_sides

_ROUNDING = 1e-6  # A mean of equal probabilities can come out just above them.
_ENTRIES_AT_ONCE = 2**16  # This keeps temporary arrays within the processor's cache.
_NO_CLASS = -1


def find_label_errors(labels: ArrayLike, probabilities: ArrayLike) -> np.ndarray:
    """A boolean mask, in the shape of `labels`, of those that a model confidently contradicts.

    `labels` are class numbers, (n,), or a multi-label task's 0/1 flags, (n, classes).
    `probabilities` are (n, classes), or for two classes (n,). They must come from a model that
    was not trained on the example. A label that is the most probable class is never flagged.
    """
    return _for_each_task(_errors, labels, probabilities, axis=1)


def confident_joint(labels: ArrayLike, probabilities: ArrayLike) -> np.ndarray:
    """Entry [i, j] counts the examples labelled i that the model confidently puts in class j.

    The arguments are those of `find_label_errors`. The result has shape (classes, classes), or for
    a multi-label task (classes, 2, 2).
    """
    return _for_each_task(_joint, labels, probabilities, axis=0)


def count_pairs(rows: np.ndarray, columns: np.ndarray, size: int) -> np.ndarray:
    """The contingency table, (size, size), of two arrays of class numbers of shape (n,)."""
    return np.bincount(rows * size + columns, minlength=size**2).reshape(size, size)


def _for_each_task(
    solve: Callable[[np.ndarray, np.ndarray], np.ndarray],
    given: ArrayLike,
    predicted: ArrayLike,
    axis: int,
) -> np.ndarray:
    """Check the arrays and solve them. Multi-label classes are binary tasks, stacked on `axis`."""
    probabilities = as_probabilities(predicted)
    probabilities = both_sides(probabilities) if probabilities.ndim == 1 else probabilities
    labels = as_labels(given, probabilities.shape[-1] if probabilities.ndim else None)
    if probabilities.ndim != 2 or labels.shape != probabilities.shape[: labels.ndim]:
        raise ValueError(
            f"`labels` of shape {labels.shape} need `probabilities` with a row for each example "
            f"and a column for each class, but those have shape {np.shape(predicted)}."
        )
    if labels.ndim == 1:
        return solve(labels, probabilities)
    return np.stack(list(map(solve, labels.T, both_sides(probabilities.T))), axis)


def _errors(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    self_confidence = probabilities[np.arange(len(labels)), labels]
    top = probabilities.argmax(axis=1)
    # Most labels are the top class, and need no more work.
    suspects = np.flatnonzero(top != labels)
    suspects = suspects[
        probabilities[suspects, top[suspects]] > self_confidence[suspects] + _ROUNDING
    ]
    guesses = _guesses(
        probabilities, suspects, _thresholds(labels, self_confidence, probabilities.shape[1])
    )
    errors = np.zeros(len(labels), bool)
    errors[suspects] = (guesses != _NO_CLASS) & (guesses != labels[suspects])
    return errors


def _joint(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    rows, size = np.arange(len(labels)), probabilities.shape[1]
    thresholds = _thresholds(labels, probabilities[rows, labels], size)
    guesses = _guesses(probabilities, rows, thresholds)
    return count_pairs(labels[guesses != _NO_CLASS], guesses[guesses != _NO_CLASS], size)


def _thresholds(labels: np.ndarray, self_confidence: np.ndarray, size: int) -> np.ndarray:
    """Each class's mean probability over the examples with that label, or infinity if none."""
    counts = np.bincount(labels, minlength=size)
    means = np.bincount(labels, self_confidence, size) / np.maximum(counts, 1)
    return np.where(counts, np.maximum(means - _ROUNDING, _ROUNDING), np.inf)


def _guesses(probabilities: np.ndarray, rows: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """For each of these rows, the most probable class of those that reach their threshold."""
    guesses, step = np.empty(len(rows), np.intp), 1 + _ENTRIES_AT_ONCE // len(thresholds)
    for start in range(0, len(rows), step):
        part = probabilities.take(rows[start : start + step], axis=0)
        part *= part >= thresholds
        best = part.argmax(axis=1)
        guesses[start : start + step] = np.where(part[np.arange(len(part)), best], best, _NO_CLASS)
    return guesses
