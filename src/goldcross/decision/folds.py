"""Cross-validation folds that keep groups whole, and spread each class as far as it goes."""

import numpy as np

from goldcross.data.draw import rarest_class


def deal_folds(
    targets: np.ndarray, groups: np.ndarray, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Positions by fold. Groups are dealt in turn, class by class, so few groups give few folds."""
    group = np.unique(groups, return_inverse=True)[1]
    holds = np.zeros((group.max() + 1, targets.shape[1]), bool)
    np.logical_or.at(holds, group, targets)
    order = np.lexsort((rng.random(len(holds)), rarest_class(holds)))
    fold = (order.argsort() % count)[group]
    return [np.flatnonzero(fold == number) for number in range(min(count, len(holds)))]
