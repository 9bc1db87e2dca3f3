"""Cross-validated AUCs of several predictors on the same images, with their sampling covariance.

An AUC is the share of pairs, of a positive and a negative image, that are ranked correctly. Only
pairs within a fold are counted, because the scores of different folds' heads share no scale.

The variance of an AUC shrinks as it nears 1, so errors are given on the arcsine scale, which is
the variance-stabilising transform of a proportion. This module calls that value the skill score.
Its variance is the Mann-Whitney variance at chance, times two design effects: one for images of
the same group, and one for classes whose errors are correlated. The design effects, and the
correlations between predictors, are estimated from each image's influence on the AUC. With few
images those estimates are noisy, so they are shrunk toward cautious prior values.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from goldcross.core.design_effect import variance_ratio
from goldcross.core.metrics import placements

_PRIOR_CORRELATION = 0.4  # Between the errors of two predictors.
_PRIOR_STRENGTH = 10  # A prior value weighs as much as this many images or groups.
Z_90 = float(ndtri(0.95))  # A 90% interval reaches this many standard errors to each side.


def to_skill(auc: np.ndarray | float) -> np.ndarray:
    """The AUC on the arcsine scale: 0 at chance, and 1 when perfect. Any shape is kept."""
    return np.arcsin(np.clip(2 * np.asarray(auc) - 1, -1, 1)) * 2 / np.pi


def to_auc(skill: np.ndarray | float) -> np.ndarray:
    """The inverse of `to_skill`. Values outside -1 to 1 are clipped."""
    return (1 + np.sin(np.clip(skill, -1, 1) * np.pi / 2)) / 2


@dataclass(frozen=True)
class Measured:
    """The macro AUCs of some predictors, by name."""

    auc: dict[Hashable, float]
    covariance: np.ndarray  # (predictors, predictors), on the arcsine scale, in the order of `auc`

    def among(self, names: Sequence[Hashable]) -> np.ndarray:
        """The covariance matrix of these predictors, (names, names)."""
        positions = [list(self.auc).index(name) for name in names]
        return self.covariance[np.ix_(positions, positions)]

    def skill(self, name: Hashable) -> float:
        """The AUC on the arcsine scale, with Anscombe's correction for small samples.

        The correction pulls it toward chance, since a perfect AUC on a few pairs is partly luck.
        """
        # A binomial proportion of this many trials would have the same variance.
        trials = 4 / np.pi**2 / self.among([name]).item()
        return float(to_skill((self.auc[name] * trials + 3 / 8) / (trials + 3 / 4)))

    def interval(self, name: Hashable) -> list[float]:
        """The low and the high end of the AUC's 90% confidence interval."""
        margin = Z_90 * np.sqrt(self.among([name]).item())
        return [
            float(end) for end in to_auc(to_skill(self.auc[name]) + np.array([-margin, margin]))
        ]


class FoldAUC:
    """Collects predictors' scores fold by fold, and then measures their AUCs.

    `targets` is (images, classes) of bool, and `groups` is (images,). Folds may be repeated.
    """

    def __init__(self, targets: np.ndarray, groups: np.ndarray) -> None:
        self.targets, self._group = targets, np.unique(groups, return_inverse=True)[1]
        # For each predictor, (2, images, classes): an image's correctly ranked pairs, and all.
        self._counts: dict[Hashable, np.ndarray] = defaultdict(
            lambda: np.zeros((2, *targets.shape))
        )

    def add(self, name: Hashable, held: np.ndarray, scores: np.ndarray, classes: list[int]) -> None:
        """Record one fold: the scores, (held, all classes), of the images at positions `held`."""
        for column in classes:
            truth = self.targets[held, column]
            if truth.any() and not truth.all():
                pairs = np.where(truth, (~truth).sum(), truth.sum())
                correct = placements(truth, scores[:, column]) * pairs
                self._counts[name][:, held, column] += correct, pairs

    def scored(self, name: Hashable) -> list[int]:
        """The classes of which some fold of this predictor held a positive and a negative."""
        return [int(column) for column in np.flatnonzero(self._counts[name][1].any(axis=0))]

    def measure(self, classes: list[int]) -> Measured:
        """The macro AUCs over these classes, of each predictor that is scored on all of them."""
        aucs, influences = {}, []
        for name, (correct, pairs) in self._counts.items():
            correct, pairs = correct[:, classes], pairs[:, classes]
            if pairs.any(axis=0).all():
                class_aucs = correct.sum(axis=0) / pairs.sum(axis=0)
                aucs[name] = float(class_aucs.mean())
                influences.append((correct - class_aucs * pairs) / pairs.sum(axis=0))
        return Measured(aucs, self._covariance(np.array(influences), classes))

    def _covariance(self, by_class: np.ndarray, classes: list[int]) -> np.ndarray:
        """`by_class` is each image's influence on each AUC: (predictors, images, classes)."""
        positives = self.targets[:, classes].sum(axis=0)
        negatives = len(self.targets) - positives
        # At chance an AUC has the variance (1/positives + 1/negatives) / 12, and the arcsine
        # transform has the slope 4 / pi. This is for the mean of independent classes.
        variance = (1 / positives + 1 / negatives).mean() / len(classes) / (3 * np.pi**2 / 4)
        by_image = by_class.sum(axis=2)
        by_group = np.array([np.bincount(self._group, row) for row in by_image])
        sizes = np.bincount(self._group)
        sample_size = min(np.minimum(positives, negatives).sum(), len(sizes))
        # The prior for groups is the worst case, in which a group's images are all copies.
        variance *= _design_effect(by_image, by_group, len(sizes), (sizes**2).sum() / sizes.sum())
        # The prior for classes is the geometric mean of independent and of identical errors.
        variance *= _design_effect(by_class, by_image, sample_size, np.sqrt(len(classes)))
        return variance * _correlation(by_group, sample_size)


def _design_effect(terms: np.ndarray, sums: np.ndarray, sample_size: int, prior: float) -> float:
    # A perfect AUC leaves every influence at zero, which says nothing about their correlation.
    observed = variance_ratio(terms, sums) if (np.abs(terms) > 1e-12).any() else prior
    weight = _weight_of_data(sample_size)
    return max(1, weight * observed + (1 - weight) * prior)


def _correlation(influences: np.ndarray, sample_size: int) -> np.ndarray:
    lengths = np.linalg.norm(influences, axis=1, keepdims=True)
    units = influences / np.where(lengths > 1e-12, lengths, np.inf)
    weight = _weight_of_data(sample_size)
    shrunk = weight * units @ units.T + (1 - weight) * _PRIOR_CORRELATION
    np.fill_diagonal(shrunk, 1)
    return shrunk


def _weight_of_data(sample_size: int) -> float:
    return sample_size / (sample_size + _PRIOR_STRENGTH)
