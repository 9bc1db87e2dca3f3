"""Cross-validation folds that keep groups whole, and spread each class as far as it goes."""

import numpy as np

from goldcross.data.draw import rarest_class


def fold_count(groups: np.ndarray, most: int) -> int:
    """A fold needs a group, and an AUC needs a pair of images."""
    return min(most, len(set(groups)), max(2, len(groups) // 2))


def deal_folds(
    targets: np.ndarray, groups: np.ndarray, most: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Positions by fold. Groups are dealt in turn, class by class."""
    group, count = np.unique(groups, return_inverse=True)[1], fold_count(groups, most)
    holds = np.zeros((group.max() + 1, targets.shape[1]), bool)
    np.logical_or.at(holds, group, targets)
    order = np.lexsort((rng.random(len(holds)), rarest_class(holds)))
    fold = (order.argsort() % count)[group]
    return [np.flatnonzero(fold == number) for number in range(count)]
