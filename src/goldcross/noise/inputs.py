"""Check the arrays that callers give, and say what was expected."""

import numpy as np
from numpy.typing import ArrayLike


def as_labels(values: ArrayLike, n_classes: int | None = None, name: str = "labels") -> np.ndarray:
    """Integer labels: class numbers (n,), or 0/1 flags (n, classes). Errors call them `name`."""
    labels = np.asarray(values)
    if labels.ndim not in (1, 2) or labels.dtype.kind not in "biuf":
        raise ValueError(
            f"`{name}` must be class numbers of shape (n,), or 0/1 flags of shape (n, classes), "
            f"but has shape {labels.shape} and type {labels.dtype}."
        )
    limit = 2 if labels.ndim == 2 else n_classes or np.inf
    valid = (labels >= 0) & (labels < limit)
    if labels.dtype.kind == "f":
        valid &= labels == labels.round()
    _require(valid, labels, name, f"whole numbers from 0 to {limit - 1}".replace(" to inf", " up"))
    return labels.astype(np.intp, copy=False)


def as_probabilities(values: ArrayLike, name: str = "probabilities") -> np.ndarray:
    """A float array of any shape, with values from 0 to 1. Errors call it `name`."""
    array = np.asarray(values)
    array = array if array.dtype in (np.float32, np.float64) else array.astype(float)
    if array.size and not (array.min() >= 0 and array.max() <= 1 + 1e-3):  # Room for rounding.
        _require((array >= 0) & (array <= 1), array, name, "numbers from 0 to 1")
    return array


def both_sides(positive: np.ndarray) -> np.ndarray:
    """Binary probabilities of any shape as [1 - p, p], on a new last axis of length 2."""
    return np.stack([1 - positive, positive], axis=-1)


def _require(valid: np.ndarray, values: np.ndarray, name: str, expected: str) -> None:
    if not valid.all():
        place = np.argwhere(~valid)[0].tolist()
        raise ValueError(f"`{name}` must be {expected}, but {name}{place} is {values[*place]}.")
