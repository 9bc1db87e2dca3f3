"""The head as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from goldcross.core.head.fitting import fit_head
from goldcross.core.head.pool import Pool


class HeadClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A calibrated classifier on frozen embeddings, made for few labels. It has nothing to tune.

    `widths` says how many of the columns come from each encoder. Each part is normalised alone.
    By default, all the columns count as one encoder.

    After `fit`, `auc_` is the cross-validated macro AUC with its 90% interval, or None if the
    labels are too few. `held_out_proba_` has each labelled row's held-out probabilities, and
    `trust_` says how far the labeler is trusted, from -1 to 1.
    """

    def __init__(self, widths: Sequence[int] | None = None) -> None:
        self.widths = widths

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        unlabelled: ArrayLike | None = None,
        labeler_scores: ArrayLike | None = None,
    ) -> Self:
        """Fit to the embeddings `X`, of shape (images, dimensions).

        `y` holds a class for each image, or for a multi-label task, 0 or 1 for each image and
        class. `groups` names each image's patient, whose images are then held out together.
        `unlabelled` holds the embeddings of further images.

        `labeler_scores` has a row for each image of `X` and then of `unlabelled`, and a column for
        each class in sorted order. The scores may be in any unit, and are not needed to predict.
        With them, `X` may have no rows, and the classes are then the numbers of the columns.
        """
        if labeler_scores is not None and not np.size(y):
            X, y = validate_data(self, X, ensure_min_samples=0), np.asarray(y)
        else:
            X, y = validate_data(self, X, y, multi_output=True)
        embeddings = X
        if unlabelled is not None:
            embeddings = np.vstack([X, validate_data(self, unlabelled, reset=False)])
        priors = [] if labeler_scores is None else [check_array(labeler_scores)]
        targets = self._read_classes(y, priors)
        widths = [X.shape[1]] if self.widths is None else list(self.widths)
        group_ids = np.arange(len(X)) if groups is None else column_or_1d(groups)
        if sum(widths) != X.shape[1] or min(widths) < 1:
            raise ValueError(f"`widths` must add up to the {X.shape[1]} columns, but is {widths}.")
        if len(group_ids) != len(X):
            raise ValueError(f"`groups` has {len(group_ids)} entries, for {len(X)} images.")
        if priors and priors[0].shape != (needed := (len(embeddings), len(self.classes_))):
            raise ValueError(
                f"`labeler_scores` must have shape {needed}, with a row for each labelled and "
                f"unlabelled image and a column for each class, but has {priors[0].shape}."
            )
        rows = np.arange(len(X))
        if priors and self._exclusive and len(self.classes_) == 2:
            # Only the difference ranks the images, as both scores may share an offset.
            priors = [(priors[0][:, 1] - priors[0][:, 0])[:, None] * [-1, 1]]
        numbers = np.unique(group_ids, return_inverse=True)[1]
        everyone = np.r_[numbers, len(X) + np.arange(len(embeddings) - len(X))]
        pool = Pool.build(embeddings, widths, priors, labelled=rows, groups=everyone)
        fitted = fit_head(pool, rows, targets, group_ids, exclusive=self._exclusive)
        self.head_, self.held_out_proba_ = fitted.head, fitted.held_out
        self.auc_, self.trust_ = fitted.scores.auc, fitted.trust
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each of `classes_`, of shape (images, classes)."""
        check_is_fitted(self)
        return self.head_.probabilities(validate_data(self, X, reset=False))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class, (images,). For a multi-label task, 0 or 1, (images, classes)."""
        probabilities = self.predict_proba(X)
        if self._exclusive:
            return self.classes_[probabilities.argmax(axis=1)]
        return (probabilities > 0.5).astype(self._label_type)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _read_classes(self, y: np.ndarray, priors: list[np.ndarray]) -> np.ndarray:
        """Set `classes_`, and return the labels as flags of shape (images, classes)."""
        self._label_type = y.dtype
        self._exclusive = y.ndim == 1 or y.shape[1] == 1
        if not len(y):
            self.classes_ = np.arange(priors[0].shape[1])
            return np.zeros((0, len(self.classes_)), bool)
        if not self._exclusive:
            if type_of_target(y) != "multilabel-indicator":
                raise ValueError("Unknown label type: a `y` with several columns must be 0 or 1.")
            self.classes_ = np.arange(y.shape[1])
            return y.astype(bool)
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("`y` holds only one class. Label an image of another class.")
        return y[:, None] == self.classes_
