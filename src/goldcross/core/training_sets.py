"""The images, targets and weights that a student or a linear head trains on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

# `pooled` shuffles gold and weak images together. `balanced` fills half of each batch with gold.
# `staged` trains on the weak images first, and then on the gold ones.
Schedule = Literal["pooled", "balanced", "staged"]


def empty_array() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True)
class WeakLabels:
    """A weak label for every image of a data set."""

    targets: np.ndarray  # (images, classes): bool, or probabilities
    keep: np.ndarray  # (images, classes): False where a filter dropped the label
    # For forward loss correction, the matrix that `noise.forward` makes. Otherwise it is empty.
    mixing: np.ndarray = field(default_factory=empty_array)

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "WeakLabels":
        """From the arrays of a file of weak labels, which may hold others too."""
        return cls(arrays["targets"], arrays["keep"], arrays["mixing"])


@dataclass(frozen=True)
class TrainingSet:
    """What one stage of training learns from."""

    images: np.ndarray  # (images,) sorted indices into the data set
    targets: np.ndarray  # (images, classes)
    weights: np.ndarray  # (images, classes)
    gold: np.ndarray  # (images,) bool
    balanced: bool = False  # Whether gold images fill half of each batch.
    mixing: np.ndarray = field(default_factory=empty_array)  # As in `WeakLabels`.

    def only(self, wanted: np.ndarray) -> "TrainingSet":
        """The images at which `wanted`, of shape (images,), is true."""
        arrays = ("images", "targets", "weights", "gold")
        return replace(self, **{name: getattr(self, name)[wanted] for name in arrays})

    @property
    def parts(self) -> list[np.ndarray]:
        """Positions of the images, in sets that each fill an equal share of a batch."""
        sides = [self.gold, ~self.gold] if self.balanced else [np.ones_like(self.gold)]
        return [np.flatnonzero(side) for side in sides if side.any()]

    def loss_weights(self, weak_weight: float = 1) -> np.ndarray:
        """Each label's weight, (images, classes), for a head that is fitted on all images at once.

        The parts get equal total weight, as they would fill equal shares of a student's batch.
        """
        counts = np.where(self.gold, 1.0, weak_weight)
        total, parts = counts.sum(), self.parts
        for part in parts:
            counts[part] *= total / len(parts) / counts[part].sum()
        return self.weights * counts[:, None]


def training_sets(
    truth: np.ndarray,
    gold: np.ndarray,
    weak: np.ndarray,
    labels: WeakLabels | None,
    schedule: Schedule = "pooled",
) -> list[TrainingSet]:
    """One training set for each stage of the schedule. Without `labels`, only gold is used.

    `truth` has shape (images, classes), and only its rows `gold` are read. `gold` and `weak` are
    indices of images. An image that is in both gets its gold label.
    """

    def build(gold: np.ndarray, weak: np.ndarray) -> TrainingSet:
        images = np.union1d(gold, weak)
        is_gold = np.isin(images, gold)
        targets, weights = np.ones((2, len(images), truth.shape[1]), np.float32)
        if labels:
            targets[:], weights[:] = labels.targets[images], labels.keep[images]
        targets[is_gold], weights[is_gold] = truth[images[is_gold]], 1
        return TrainingSet(images, targets, weights, is_gold).only(weights.sum(axis=1) > 0)

    if labels is None:
        return [build(gold, weak[:0])]
    if schedule == "staged":
        # The first stage uses no gold image, so cells with different gold counts can share it.
        return [build(gold[:0], weak), build(gold, weak[:0])]
    return [replace(build(gold, weak), balanced=schedule == "balanced", mixing=labels.mixing)]


def images_of(sets: list[TrainingSet]) -> np.ndarray:
    """The sorted indices of the images that any of the sets holds."""
    return np.unique(np.concatenate([own.images for own in sets]))


def without(sets: list[TrainingSet], images: np.ndarray) -> list[TrainingSet]:
    return [own.only(~np.isin(own.images, images)) for own in sets]
