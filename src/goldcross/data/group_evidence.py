"""Whether images that share a value look alike, or share their label, more often than chance."""

from dataclasses import dataclass

import numpy as np

_MOST_PAIRS = 3000
_CONTROLS = 8  # Each pair is compared with this many random images of the same label.
_LEAST_Z = 3.3  # The bar is high, because dozens of clues are tested.


@dataclass(frozen=True)
class Evidence:
    """Two effect sizes, from 0 (chance) to 1. An effect that is not significant is set to 0."""

    same_label: float  # Cohen's kappa between the labels of two images with one value.
    look_alike: float  # 2 * AUC - 1, against pairs of the same label and of different values.
    z: float  # The sum of both z-scores, by which clues are ranked.


def measure_evidence(
    values: np.ndarray,
    labels: np.ndarray,
    appearance: np.ndarray,
    known_groups: np.ndarray,
    *,
    partial: bool,
) -> Evidence:
    """The evidence that images with the same value belong together, beyond the known groups.

    `values`, `labels` and `known_groups` are integers of shape (images,), with -1 for none.
    `appearance` is (images, features).

    Each class may name its files in its own way, so values that repeat in only one class still
    count as evidence. They do not if the clue is `partial`, meaning that it may be filled in for
    one class only, like a column of tumour sizes.
    """
    rng = np.random.default_rng(0)
    order = rng.permutation(np.flatnonzero(values >= 0))
    # Keep one image of each known group per value, and a labelled one if there is one.
    order = order[np.argsort(labels[order] < 0, kind="stable")]
    both = values * len(values) + known_groups
    _, firsts = np.unique(both[order], return_index=True)
    kept = rng.permutation(order[firsts])
    effects = [
        _label_agreement(kept[labels[kept] >= 0], values, labels, rng, partial=partial),
        _likeness(kept, values, labels, appearance, rng),
    ]
    significant = [effect if z >= _LEAST_Z else 0 for effect, z in effects]
    return Evidence(significant[0], significant[1], sum(max(z, 0) for _, z in effects))


def _pairs(images: np.ndarray, keys: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(2, pairs): each image with the next one that has its key."""
    images = images[np.argsort(keys[images], kind="stable")]
    starts = np.flatnonzero(np.diff(keys[images]) == 0)
    starts = rng.permutation(starts)[:_MOST_PAIRS]
    return images[np.add.outer([0, 1], starts)]


def _label_agreement(
    images: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    rng: np.random.Generator,
    *,
    partial: bool,
) -> tuple[float, float]:
    """Cohen's kappa between the labels of images with the same value, and its z-score."""
    first, second = labels[_pairs(images, values, rng)]
    counts = np.bincount(np.append(first, second))
    if not partial and len(counts) and counts.max() == counts.sum():
        counts = np.bincount(labels[labels >= 0])
    chance = float(counts @ counts) / max(1, int(counts.sum())) ** 2
    if not 0 < chance < 1:
        return 0, 0
    kappa = (np.mean(first == second) - chance) / (1 - chance)
    return kappa, kappa * np.sqrt(len(first) * (1 - chance) / chance)


def _likeness(
    images: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    appearance: np.ndarray,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """How much more alike images with the same value are than others, and the z-score of that.

    Images are compared within each label, since images of one class look alike too.
    """
    first, second = _pairs(images, values * (labels.max() + 2) + labels + 1, rng)
    by_label = images[np.argsort(labels[images], kind="stable")]
    low, high = (labels[by_label].searchsorted(labels[first], side) for side in ("left", "right"))
    controls = by_label[rng.integers(low, high, (_CONTROLS, len(first)))]
    features = appearance[first].astype(np.float32)
    near, *others = (
        np.abs(features - appearance[rows]).sum(axis=1) for rows in (second, *controls)
    )
    valid = values[controls] != values[first]
    signs, compared = np.sign(np.array(others) - near) * valid, valid.any(axis=0)
    if compared.sum() < 2:
        return 0, 0
    wins = signs[:, compared].sum(axis=0) / valid[:, compared].sum(axis=0)
    return wins.mean(), wins.mean() * np.sqrt(len(wins)) / max(wins.std(), 3**-0.5)
