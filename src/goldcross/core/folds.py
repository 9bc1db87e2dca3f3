"""Cross-validation folds that keep each group together and are stratified by class."""

import numpy as np

from goldcross.core.strata import rarest_class


def fold_count(targets: np.ndarray, groups: np.ndarray, most: int) -> int:
    """The number of folds that the images can fill, up to `most`.

    `targets` is (images, classes), and `groups` is (images,). With few groups there are fewer
    folds, so that a fold can hold two different labels, which an AUC needs.
    """
    if (count := len(set(groups.tolist()))) >= 2 * most:
        return most
    group_labels = set(zip(groups.tolist(), map(tuple, targets.tolist()), strict=True))
    return min(most, count, max(2, len(group_labels) // 2))


def deal_folds(
    targets: np.ndarray, groups: np.ndarray, most: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """The positions of the images in each of up to `most` folds.

    `targets` is (images, classes), and `groups` is (images,). The groups are sorted by their rarest
    class, at random within it, and then assigned to the folds in turn.
    """
    group, count = np.unique(groups, return_inverse=True)[1], fold_count(targets, groups, most)
    group_targets = np.zeros((group.max() + 1, targets.shape[1]), bool)
    np.logical_or.at(group_targets, group, targets)
    order = np.lexsort((rng.random(len(group_targets)), rarest_class(group_targets)))
    fold = (order.argsort() % count)[group]
    return [np.flatnonzero(fold == number) for number in range(count)]
