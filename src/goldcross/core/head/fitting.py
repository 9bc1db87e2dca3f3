"""Fit the head to gold labels, calibrate it, and score it on predictions that were held out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from goldcross.core.calibration import Calibration, CalibrationPrior, calibrate
from goldcross.core.fold_auc import FoldAUC
from goldcross.core.folds import deal_folds
from goldcross.core.head.model import Head
from goldcross.core.head.pool import Pool
from goldcross.core.head.regression import regress
from goldcross.core.head.scores import MODEL, WITHOUT_LABELER, Scores, ranked_columns, scores_of

# More folds train on more of the labels, but a fold needs several images to have pairs to compare.
_FEWEST_FOLDS, _MOST_FOLDS, _IMAGES_PER_FOLD = 5, 10, 6
_MANY_LABELS = 1000  # Beyond this, the fewest folds save time.
# With few labels, the folds are dealt anew until there are about this many held-out predictions.
_HELD_OUT_PREDICTIONS, _MOST_REPEATS = 400, 6
_LOG_SCALE_SD, _SHIFT_SD = 0.4, 0.3


@dataclass(frozen=True)
class Fitted:
    head: Head
    held_out: np.ndarray  # (rows, classes): probabilities from heads that never saw the row's group
    scores: Scores
    trust: float
    # For every row of the pool, (pool rows, classes): what to subtract from the head's logits to
    # get those that the row would have as a new image. See `Pool.own_parts`.
    own_parts: np.ndarray


@dataclass(frozen=True)
class Linear:
    """A head before its calibration. Its logits are linear in the pool's features."""

    weights: np.ndarray  # (features, classes), with the labelers' priors included
    trusts: np.ndarray  # (labelers, scored classes)
    to_classes: np.ndarray  # (scored classes, classes)

    def combined(self, per_labeler: np.ndarray) -> np.ndarray:
        """From values of shape (labelers, rows, scored classes) to logits, (rows, classes)."""
        return (per_labeler * self.trusts[:, None]).sum(axis=0) @ self.to_classes


class Labels:
    """Some labelled rows of a pool, from which heads are fitted to any subset."""

    def __init__(
        self,
        pool: Pool,
        rows: np.ndarray,
        targets: np.ndarray,
        exclusive: bool,
        features: np.ndarray | None = None,
    ) -> None:
        """`features` is `pool.features(rows)`, if that is at hand."""
        self.pool, self.targets, self.exclusive = pool, targets, exclusive
        self._features = pool.features(rows) if features is None else features
        is_small = len(rows) <= self._features.shape[1]
        self._gram = self._features @ self._features.T if is_small else None
        self.columns = ranked_columns(targets.shape[1], exclusive=exclusive)
        # Two exclusive classes share one log-odds, of which each gets a half.
        is_binary = len(self.columns) < targets.shape[1]
        self._to_classes = np.array([[-0.5, 0.5]]) if is_binary else np.eye(targets.shape[1])
        self._priors = self.stacked(pool.priors, self._features.shape[1])
        self._own_parts = self.stacked(pool.own_parts, len(pool.embeddings))[:, rows]
        self._scores = self._features @ self._priors - self._own_parts

    def stacked(self, per_labeler: list[np.ndarray], length: int) -> np.ndarray:
        """Arrays of shape (length, classes) as one of shape (labelers, length, scored classes)."""
        shape = len(per_labeler), length, self.targets.shape[1]
        return np.reshape(per_labeler, shape)[..., self.columns]

    def fit(self, chosen: np.ndarray, *, with_labelers: bool = True) -> Linear:
        """A head on the labels at these positions."""
        targets = self.targets[chosen]
        shares = class_shares(targets, exclusive=self.exclusive)[self.columns]
        fitted = regress(
            self._features[chosen],
            (targets[:, self.columns] - shares) / np.sqrt(shares * (1 - shares)),
            self._scores[: None if with_labelers else 0, chosen],
            self.pool.settings,
            None if self._gram is None else self._gram[np.ix_(chosen, chosen)],
        )
        trusts = fitted.trusts if with_labelers else np.zeros_like(self._priors[:, 0])
        weights = fitted.weights + (self._priors * trusts[:, None]).sum(axis=0)
        return Linear(weights @ self._to_classes, trusts, self._to_classes)

    def predict(self, head: Linear, held: np.ndarray) -> np.ndarray:
        """The logits that the rows at these positions would get as new images."""
        return self._features[held] @ head.weights - head.combined(self._own_parts[:, held])

    def offsets(self, chosen: np.ndarray) -> np.ndarray:
        """The logits of the classes' shares among the labels at these positions, (classes,)."""
        shares = class_shares(self.targets[chosen], exclusive=self.exclusive)
        return np.log(shares if self.exclusive else shares / (1 - shares))


def class_shares(targets: np.ndarray, *, exclusive: bool) -> np.ndarray:
    """(classes,), with one more image of each class, so that no share is 0 or 1."""
    return (targets.sum(axis=0) + 1) / (len(targets) + (targets.shape[1] if exclusive else 2))


def fit_head(
    pool: Pool,
    rows: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    *,
    exclusive: bool,
    picked: np.ndarray | None = None,
) -> Fitted:
    """The head for the labelled `rows` of the pool, of which there may be none.

    `targets` is (len(rows), classes) of bool. The images of a group are always held out together.
    `picked` marks the labels whose images a model chose. They are learned from, but not scored.
    """
    labels, everything = Labels(pool, rows, targets, exclusive), np.arange(len(rows))
    picked = np.zeros(len(rows), bool) if picked is None else picked
    scored, offsets = everything[~picked], labels.offsets(everything)
    folds, others = (
        [
            (held, training, labels.predict(labels.fit(training), held))
            for held, training in splits(targets, groups, among)
        ]
        for among in (scored, everything[picked])
    )
    held_out, counts = np.zeros(targets.shape), np.zeros((len(rows), 1))
    for held, _, logits in folds + others:
        held_out[held] += logits
        counts[held] += 1
    held_out /= counts.clip(1)
    prior = CalibrationPrior(pool.settings.logit_scale, _LOG_SCALE_SD, _SHIFT_SD, offsets)
    calibration = calibrate(held_out, targets, exclusive=exclusive, prior=prior)

    # The AUCs use the prior's calibration, which has seen none of the held-out labels' scores.
    unfitted = Calibration(prior.scale, offsets, exclusive)
    aucs, columns = FoldAUC(targets[scored], groups[scored]), labels.columns
    for held, training, logits in folds:
        fold = scored.searchsorted(held)
        aucs.add(MODEL, fold, unfitted.log_probabilities(logits), columns)
        if pool.priors:
            alone = labels.predict(labels.fit(training, with_labelers=False), held)
            aucs.add(WITHOUT_LABELER, fold, unfitted.log_probabilities(alone), columns)

    final = labels.fit(everything)
    own_parts = final.combined(labels.stacked(pool.own_parts, len(pool.embeddings)))
    return Fitted(
        _calibrated(pool, final, calibration),
        np.exp(calibration.log_probabilities(held_out)),
        scores_of(aucs),
        float(final.trusts.sum(axis=0).mean()),
        calibration.scale * own_parts,
    )


def fit_uncalibrated_head(
    pool: Pool, rows: np.ndarray, targets: np.ndarray, *, exclusive: bool
) -> Head:
    """The head of `fit_head` with the prior's calibration, which needs no cross-validation."""
    labels, everything = Labels(pool, rows, targets, exclusive), np.arange(len(rows))
    calibration = Calibration(pool.settings.logit_scale, labels.offsets(everything), exclusive)
    return _calibrated(pool, labels.fit(everything), calibration)


def _calibrated(pool: Pool, linear: Linear, calibration: Calibration) -> Head:
    weights, biases = pool.on_anchors(calibration.scale * linear.weights)
    shifted, exclusive = biases + calibration.shifts, calibration.exclusive
    return Head(pool.normaliser, pool.anchors, weights, shifted, exclusive, pool.unusual_above)


def splits(
    targets: np.ndarray, groups: np.ndarray, among: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The held-out and the training positions of each fold of a repeated cross-validation.

    Only the positions `among` are held out. Any label of another group is trained on.
    """
    if not len(among):
        return
    rng = np.random.default_rng(0)
    # Where only some labels are held out, even large folds leave most to train on.
    most = _MOST_FOLDS if len(among) == len(targets) <= _MANY_LABELS else _FEWEST_FOLDS
    folds = int(np.clip(len(among) // _IMAGES_PER_FOLD, _FEWEST_FOLDS, most))
    for _ in range(np.clip(_HELD_OUT_PREDICTIONS // len(among), 1, _MOST_REPEATS)):
        for fold in deal_folds(targets[among], groups[among], folds, rng):
            yield among[fold], np.flatnonzero(~np.isin(groups, groups[among[fold]]))
