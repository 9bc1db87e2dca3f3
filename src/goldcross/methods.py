"""The ways to use weak labels. Each gives lessons, which students and linear heads learn alike."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Method:
    labels: Literal["hard", "soft", "probe", "forward", "clean"]  # See `Labeler.label`.
    schedule: Literal["pooled", "balanced", "staged"]


METHODS = {
    "merge": Method("hard", "pooled"),
    "soft": Method("soft", "pooled"),
    "balanced": Method("hard", "balanced"),
    "finetune": Method("hard", "staged"),
    "relabel": Method("probe", "balanced"),
    "forward": Method("forward", "pooled"),
    "clean": Method("clean", "pooled"),
}
USUAL_CANDIDATES = ["merge", "soft", "balanced", "finetune", "relabel"]  # For `fit` to pick from.
PROBE = "probe"  # A line of reference, which trains no student: the probe of `relabel` itself.
GOLD_ONLY = "gold only"


def label_kind(method: str) -> str:
    return "probe" if method == PROBE else METHODS[method].labels


def nothing() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True)
class WeakLabels:
    targets: np.ndarray  # (images, classes): bool, or probabilities
    keep: np.ndarray  # (images, classes): False where a filter dropped the label
    mixing: np.ndarray = field(default_factory=nothing)  # See `labeling.forward`.

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "WeakLabels":
        return cls(arrays["targets"], arrays["keep"], arrays.get("mixing", nothing()))


@dataclass(frozen=True)
class Lesson:
    """One stage of training."""

    images: np.ndarray  # Sorted indices into the data set.
    targets: np.ndarray  # (images, classes)
    weights: np.ndarray  # (images, classes)
    gold: np.ndarray  # (images,) bool
    balanced: bool = False  # Gold fills half of each batch.
    mixing: np.ndarray = field(default_factory=nothing)  # Of its weak labels.

    def only(self, wanted: np.ndarray) -> "Lesson":
        arrays = ("images", "targets", "weights", "gold")
        return replace(self, **{name: getattr(self, name)[wanted] for name in arrays})

    @property
    def parts(self) -> list[np.ndarray]:
        """Positions of the images, in sets that each fill an equal share of a batch."""
        sides = [self.gold, ~self.gold] if self.balanced else [np.ones_like(self.gold)]
        return [np.flatnonzero(side) for side in sides if side.any()]


def lessons(
    method: str | None,
    truth: np.ndarray,
    gold: np.ndarray,
    weak: np.ndarray,
    labels: WeakLabels | None,
) -> list[Lesson]:
    """Of `truth`, only the rows `gold` are read. Where `weak` overlaps them, gold wins."""

    def lesson(gold: np.ndarray, weak: np.ndarray) -> Lesson:
        images = np.union1d(gold, weak)
        is_gold = np.isin(images, gold)
        targets, weights = np.ones((2, len(images), truth.shape[1]), np.float32)
        if labels:
            targets[:], weights[:] = labels.targets[images], labels.keep[images]
        targets[is_gold], weights[is_gold] = truth[images[is_gold]], 1
        return Lesson(images, targets, weights, is_gold).only(weights.sum(axis=1) > 0)

    if labels is None:
        return [lesson(gold, weak[:0])]
    schedule = METHODS[str(method)].schedule
    if schedule == "staged":
        # The first stage knows nothing of the gold images, so that gold counts can share it.
        return [lesson(gold[:0], weak), lesson(gold, weak[:0])]
    return [replace(lesson(gold, weak), balanced=schedule == "balanced", mixing=labels.mixing)]


def images_of(lessons: list[Lesson]) -> np.ndarray:
    return np.unique(np.concatenate([lesson.images for lesson in lessons]))


def without(lessons: list[Lesson], images: np.ndarray) -> list[Lesson]:
    return [lesson.only(~np.isin(lesson.images, images)) for lesson in lessons]
