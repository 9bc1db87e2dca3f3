"""Probabilities from a model that was trained on neither the example nor its group."""

import numpy as np
from numpy.typing import ArrayLike

from goldcross.core.folds import deal_folds
from goldcross.noise.inputs import as_labels

FOLDS = 4
_PENALTY = 0.2  # scikit-learn's alpha, for features of unit length.
_PSEUDO_COUNT = 0.5  # The weight of the extra example that each class gets.


def out_of_sample_probabilities(
    features: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    n_classes: int | None = None,
    seed: int = 0,
) -> np.ndarray:
    """Probabilities, (n, classes), from logistic regression in four grouped folds.

    `features` is (n, features). `labels` are class numbers, (n,), or 0/1 flags, (n, classes).
    `groups` and `weights` are (n,). An example of weight 0 is predicted, but not trained on.
    """
    given, rows = as_labels(labels, n_classes), np.asarray(features, float)
    group_ids = np.arange(len(given)) if groups is None else np.asarray(groups)
    counts = np.ones(len(given)) if weights is None else np.asarray(weights, float)
    if rows.ndim != 2 or not len(given) == len(rows) == len(group_ids) == len(counts) > 0:
        raise ValueError(
            f"`features` must have shape ({len(given)}, any), and `groups` and `weights` "
            f"({len(given)},), but they have {rows.shape}, {group_ids.shape} and {counts.shape}."
        )
    rows = rows - rows.mean(axis=0)
    rows /= np.sqrt(rows.var(axis=0).sum()) or 1
    size = n_classes or 1 + given.max(initial=1)
    flags = given.astype(bool) if given.ndim == 2 else np.equal.outer(given, np.arange(size))
    probabilities = np.empty(flags.shape)
    strata = flags & (counts > 0)[:, None]
    for held in deal_folds(strata, group_ids, FOLDS, np.random.default_rng(seed)):
        rest = np.setdiff1d(np.flatnonzero(counts), held)
        shared = rows[rest], counts[rest], rows[held]
        if given.ndim == 1:
            probabilities[held] = _predict(given[rest], size, *shared)
        else:
            each = [_predict(column, 2, *shared)[:, 1] for column in given[rest].T]
            probabilities[held] = np.column_stack(each)
    return probabilities


def _predict(
    labels: np.ndarray, size: int, rows: np.ndarray, weights: np.ndarray, held: np.ndarray
) -> np.ndarray:
    """Fit and predict. Each class gets an example at the mean, so a fold may lack any class."""
    from sklearn.linear_model import LogisticRegression  # Takes a second to import.

    model = LogisticRegression(alpha=_PENALTY, max_iter=1000)
    model.fit(
        np.vstack([rows, np.zeros((size, rows.shape[1]))]),
        np.r_[labels, np.arange(size)],
        np.r_[weights, np.full(size, _PSEUDO_COUNT)],
    )
    return model.predict_proba(held)
