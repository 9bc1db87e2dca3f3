"""Whether images that share a value look alike, or share their label, more often than chance."""

from dataclasses import dataclass

import numpy as np

_MOST_PAIRS = 3000
_RIVALS = 8  # Other images that each pair is compared with.
_LEAST_Z = 3.3  # Some dozens of clues are tried, so each must be well clear of chance.


@dataclass(frozen=True)
class Evidence:
    """Each effect is 0 by chance and 1 at most. One that chance could explain is given as 0."""

    same_label: float  # Cohen's kappa between the labels of two images with one value.
    look_alike: float  # 2 * AUC - 1, against pairs of the same label and of different values.
    z: float  # Of both together, to rank clues by.


def weigh_clue(
    values: np.ndarray, labels: np.ndarray, looks: np.ndarray, known: np.ndarray, *, partial: bool
) -> Evidence:
    """`values`, `labels` and the `known` groups are whole numbers of shape (images,), with -1 for
    none. `looks` is (images, features). Only what the known groups do not explain counts.

    One class's files may have their own kind of id, so a clue may repeat in one class only.
    That does not hold for a `partial` one, such as a column of tumour sizes.
    """
    rng = np.random.default_rng(0)
    order = rng.permutation(np.flatnonzero(values >= 0))
    # One image stands for each known group within a value, and a labelled one if possible.
    order = order[np.argsort(labels[order] < 0, kind="stable")]
    both = values * len(values) + known
    _, firsts = np.unique(both[order], return_index=True)
    kept = rng.permutation(order[firsts])
    effects = [
        _label_agreement(kept[labels[kept] >= 0], values, labels, rng, partial=partial),
        _likeness(kept, values, labels, looks, rng),
    ]
    clear = [effect if z >= _LEAST_Z else 0 for effect, z in effects]
    return Evidence(clear[0], clear[1], sum(max(z, 0) for _, z in effects))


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
    looks: np.ndarray,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Within each label, since images of one class look alike too."""
    first, second = _pairs(images, values * (labels.max() + 2) + labels + 1, rng)
    by_label = images[np.argsort(labels[images], kind="stable")]
    low, high = (labels[by_label].searchsorted(labels[first], side) for side in ("left", "right"))
    rivals = by_label[rng.integers(low, high, (_RIVALS, len(first)))]
    own = looks[first].astype(np.float32)
    near, *others = (np.abs(own - looks[rows]).sum(axis=1) for rows in (second, *rivals))
    valid = values[rivals] != values[first]
    signs, compared = np.sign(np.array(others) - near) * valid, valid.any(axis=0)
    if compared.sum() < 2:
        return 0, 0
    wins = signs[:, compared].sum(axis=0) / valid[:, compared].sum(axis=0)
    return wins.mean(), wins.mean() * np.sqrt(len(wins)) / max(wins.std(), 3**-0.5)
