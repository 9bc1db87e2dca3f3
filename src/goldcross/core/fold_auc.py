"""AUCs of several predictors on the same held-out images, and how far chance may have moved them.

Pairs of images are compared within a fold only: scores of different heads share no scale.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from goldcross.core.metrics import placements

_USUAL_CORRELATION = 0.4  # Between two predictors' errors, until the images can tell.
_HALF_TRUSTED = 10  # Images or groups, at which what they show and what is usual weigh the same.
_Z_90 = norm.ppf(0.95)


def to_skill(auc: np.ndarray | float) -> np.ndarray:
    """0 at chance and 1 when perfect. On this scale, sampling error is the same at any AUC."""
    return np.arcsin(np.clip(2 * np.asarray(auc) - 1, -1, 1)) * 2 / np.pi


def to_auc(skill: np.ndarray | float) -> np.ndarray:
    return (1 + np.sin(np.clip(skill, -1, 1) * np.pi / 2)) / 2


@dataclass(frozen=True)
class Measured:
    auc: dict[Hashable, float]
    covariance: np.ndarray  # Of their skills, in that order.

    def among(self, names: list) -> np.ndarray:
        places = [list(self.auc).index(name) for name in names]
        return self.covariance[np.ix_(places, places)]

    def skill(self, name: Hashable) -> float:
        """With Anscombe's correction, as a perfect score on a few pairs is partly luck."""
        trials = 4 / np.pi**2 / self.among([name]).item()
        return float(to_skill((self.auc[name] * trials + 3 / 8) / (trials + 3 / 4)))

    def interval(self, name: Hashable) -> list[float]:
        reach = _Z_90 * np.sqrt(self.among([name]).item()) * np.array([-1, 1])
        return to_auc(to_skill(self.auc[name]) + reach).tolist()


class FoldAUC:
    def __init__(self, targets: np.ndarray, groups: np.ndarray) -> None:
        self.targets, self._group = targets, np.unique(groups, return_inverse=True)[1]
        # For each image and class: the pairs that it won, and those that it was in.
        self._counts: dict[Hashable, np.ndarray] = defaultdict(
            lambda: np.zeros((2, *targets.shape))
        )

    def add(self, name: Hashable, held: np.ndarray, scores: np.ndarray, classes: list[int]) -> None:
        for column in classes:
            truth = self.targets[held, column]
            if truth.any() and not truth.all():
                rivals = np.where(truth, (~truth).sum(), truth.sum())
                won = placements(truth, scores[:, column]) * rivals
                self._counts[name][:, held, column] += won, rivals

    def scored(self, name: Hashable) -> list[int]:
        return np.flatnonzero(self._counts[name][1].any(axis=0)).tolist()

    def measure(self, classes: list[int]) -> Measured:
        """Macro AUCs, of the predictors that are scored on all of these classes."""
        aucs, influences = {}, []
        for name, (won, played) in self._counts.items():
            won, played = won[:, classes], played[:, classes]
            if played.any(axis=0).all():
                each = won.sum(axis=0) / played.sum(axis=0)
                aucs[name] = float(each.mean())
                influences.append((won - each * played) / played.sum(axis=0))
        positives = self.targets[:, classes].sum(axis=0)
        negatives = len(self.targets) - positives
        # The variance of the Mann-Whitney statistic at chance, in skill.
        variance = (1 / positives + 1 / negatives).mean() / len(classes) / (3 * np.pi**2 / 4)
        by_class = np.array(influences)  # (predictors, images, classes)
        by_image = by_class.sum(axis=2)
        by_group = np.array([np.bincount(self._group, row) for row in by_image])
        sizes = np.bincount(self._group)
        fewest = min(np.minimum(positives, negatives).sum(), len(sizes))
        # Until the images can tell, a group counts as one image, and classes err somewhat alike.
        variance *= _cost_of_summing(by_image, by_group, len(sizes), (sizes**2).sum() / sizes.sum())
        variance *= _cost_of_summing(by_class, by_image, fewest, np.sqrt(len(classes)))
        return Measured(aucs, variance * _correlation(by_group, fewest))


def _cost_of_summing(parts: np.ndarray, sums: np.ndarray, count: int, usual: float) -> float:
    """The variance of the sums, against that of independent parts."""
    seen = (sums**2).sum() / (parts**2).sum() if (np.abs(parts) > 1e-12).any() else usual
    trust = count / (count + _HALF_TRUSTED)
    return max(1, trust * seen + (1 - trust) * usual)


def _correlation(influences: np.ndarray, count: int) -> np.ndarray:
    lengths = np.linalg.norm(influences, axis=1, keepdims=True)
    units = influences / np.where(lengths > 1e-12, lengths, np.inf)
    trust = count / (count + _HALF_TRUSTED)
    mixed = trust * units @ units.T + (1 - trust) * _USUAL_CORRELATION
    np.fill_diagonal(mixed, 1)
    return mixed
