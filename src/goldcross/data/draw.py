"""Choose the images that a cell trains on.

Each image gets a random key from its content and the seed. Weak images are taken from the lowest
keys and gold images from the highest. So a larger draw contains every smaller one, and gold and
weak images overlap only when the pool runs out. Adding an image does not change the others' keys.
"""

from typing import Literal

import numpy as np

from goldcross.base.fingerprints import fingerprint
from goldcross.core.strata import stratified_order
from goldcross.data.dataset import Dataset

Count = int | Literal["all"]
ACTIVE = "active"
MAX_VALIDATION_IMAGES = 4096


def draw_cell(
    dataset: Dataset, n_gold: Count, n_weak: Count, seed: int, draw: str
) -> tuple[np.ndarray, np.ndarray]:
    """The gold and the weak images, as sorted indices. An image in both draws is only gold."""
    return take(gold_order(dataset, seed, draw), weak_order(dataset, seed), n_gold, n_weak)


def take(
    golds: np.ndarray, weaks: np.ndarray, n_gold: Count, n_weak: Count
) -> tuple[np.ndarray, np.ndarray]:
    """Like `draw_cell`, from the results of `gold_order` and `weak_order`."""
    gold = golds if n_gold == "all" else golds[:n_gold]
    weak = weaks if n_weak == "all" else weaks[:n_weak]
    return np.sort(gold), np.sort(weak[~np.isin(weak, gold)])


def weak_order(dataset: Dataset, seed: int) -> np.ndarray:
    """The pool's indices in the order of drawing. Images that cannot be gold come first."""
    pool = dataset.pool
    return pool[np.lexsort((random_keys(dataset.digest, seed)[pool], dataset.labelled[pool]))]


def gold_order(dataset: Dataset, seed: int, draw: str, split: str = "train") -> np.ndarray:
    """The split's labelled images in the order of drawing.

    `draw` is `random`, `stratified`, or `active` for a data set that has its `pick_order`.
    """
    if draw == ACTIVE:
        assert dataset.pick_order is not None
        return dataset.pick_order
    images = dataset.labelled_in(split)
    images = images[np.argsort(random_keys(dataset.digest, seed)[images])[::-1]]
    # Labels whose images a model picked are no random sample, so they are drawn last.
    fair = dataset.representative(images)
    picked = images[~np.isin(images, fair)]
    if draw != "random" and len(fair):
        fair = fair[stratified_order(dataset.targets[fair])]
    return np.r_[fair, picked]


def labelling_order(dataset: Dataset, images: np.ndarray) -> np.ndarray:
    """These indices in the random order in which experts are asked about them."""
    return images[random_keys(dataset.digest, "next batch")[images].argsort()]


def without_picks(draw: str) -> str:
    """The draw that stands in for `active` where only the counts matter, or no picks are known."""
    return "random" if draw == ACTIVE else draw


def validation_images(dataset: Dataset) -> np.ndarray:
    """The sorted indices of the labelled validation images, or of a fixed sample of them."""
    images = dataset.labelled_in("validation")
    order = np.argsort(random_keys(dataset.digest, "validation")[images])
    return np.sort(images[order[:MAX_VALIDATION_IMAGES]])


def random_keys(sorted_digests: np.ndarray, salt: int | str) -> np.ndarray:
    """(images,) uint64 keys, by SplitMix64 of each digest. Identical files get different keys."""
    copy = np.arange(len(sorted_digests)) - sorted_digests.searchsorted(sorted_digests)
    keys = (sorted_digests + copy.astype(np.uint64)) ^ np.uint64(int(fingerprint(salt), 16))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys
