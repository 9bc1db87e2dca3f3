"""Which images a cell trains on.

Each image gets a random key from its content and the seed. Weak images are taken from the low
end and gold images from the high end, so both are nested, and they meet only when the pool runs
out. Adding an image leaves the others' keys alone.
"""

from typing import Literal

import numpy as np

from goldcross.base.fingerprints import fingerprint
from goldcross.core.strata import stratified_order
from goldcross.data.dataset import Dataset

Count = int | Literal["all"]
MAX_VALIDATION_IMAGES = 4096


def draw_cell(
    dataset: Dataset, n_gold: Count, n_weak: Count, seed: int, draw: str
) -> tuple[np.ndarray, np.ndarray]:
    """The gold and the weak images, as sorted indices. Where they overlap, gold wins."""
    return take(gold_order(dataset, seed, draw), weak_order(dataset, seed), n_gold, n_weak)


def take(
    golds: np.ndarray, weaks: np.ndarray, n_gold: Count, n_weak: Count
) -> tuple[np.ndarray, np.ndarray]:
    gold = golds if n_gold == "all" else golds[:n_gold]
    weak = weaks if n_weak == "all" else weaks[:n_weak]
    return np.sort(gold), np.sort(weak[~np.isin(weak, gold)])


def weak_order(dataset: Dataset, seed: int) -> np.ndarray:
    """Images without a label come first, since they cannot be gold."""
    pool = dataset.pool
    return pool[np.lexsort((random_keys(dataset.digest, seed)[pool], dataset.labelled[pool]))]


def gold_order(dataset: Dataset, seed: int, draw: str) -> np.ndarray:
    images = dataset.labelled_in("train")
    images = images[np.argsort(random_keys(dataset.digest, seed)[images])[::-1]]
    if draw == "random" or not len(images):
        return images
    return images[stratified_order(dataset.targets[images])]


def validation_images(dataset: Dataset) -> np.ndarray:
    images = dataset.labelled_in("validation")
    order = np.argsort(random_keys(dataset.digest, "validation")[images])
    return np.sort(images[order[:MAX_VALIDATION_IMAGES]])


def random_keys(sorted_digests: np.ndarray, salt: int | str) -> np.ndarray:
    """SplitMix64 of each digest. Copies of one file get keys of their own."""
    copy = np.arange(len(sorted_digests)) - sorted_digests.searchsorted(sorted_digests)
    keys = (sorted_digests + copy.astype(np.uint64)) ^ np.uint64(int(fingerprint(salt), 16))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys
