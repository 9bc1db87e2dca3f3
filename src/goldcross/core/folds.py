"""Cross-validation folds that keep groups whole, and spread each class as far as it goes."""

import numpy as np

from goldcross.core.strata import rarest_class


def fold_count(targets: np.ndarray, groups: np.ndarray, most: int) -> int:
    """A fold needs a group, and an AUC needs two images or groups of different labels."""
    if (count := len(set(groups.tolist()))) >= 2 * most:
        return most
    kinds = set(zip(groups.tolist(), map(tuple, targets.tolist()), strict=True))
    return min(most, count, max(2, len(kinds) // 2))


def deal_folds(
    targets: np.ndarray, groups: np.ndarray, most: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Positions by fold. Groups are dealt in turn, class by class."""
    group, count = np.unique(groups, return_inverse=True)[1], fold_count(targets, groups, most)
    holds = np.zeros((group.max() + 1, targets.shape[1]), bool)
    np.logical_or.at(holds, group, targets)
    order = np.lexsort((rng.random(len(holds)), rarest_class(holds)))
    fold = (order.argsort() % count)[group]
    return [np.flatnonzero(fold == number) for number in range(count)]
