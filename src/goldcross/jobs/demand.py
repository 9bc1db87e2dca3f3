"""The arithmetic and memory that a job with a network needs. Estimates err on the high side."""

import math
from dataclasses import dataclass, replace

from goldcross.base.catalog import Model, pinned_student
from goldcross.training.settings import Recipe

_PROCESS_MB = 1500
_COPIES_OF_WEIGHTS = 5  # The weights, their gradients, Adam's two moments, and the best epoch's.
_ACTIVATION_MB_PER_PIXEL = 0.004  # Half as much again as DenseNet-121 takes in float32.
_DENSENET_121_GMACS = 2.9
_UNKNOWN_STUDENT = Model("", megabytes=100, gmacs=5)
_LABELER_GMACS = 20  # A ViT-B/16.


@dataclass(frozen=True)
class Demand:
    gmacs: float  # All its arithmetic, in billions of multiply-adds.
    steps: int
    decoded: int  # The number of images that it decodes.
    host_mb: int
    network_mb: int  # Weights and activations, which are on the device that computes.
    images_mb: int  # This counts only on a GPU. The host maps the images from their file.
    divisible: bool = True  # Whether several jobs may share it.

    def divided(self, jobs: int) -> Demand:
        """The demand of one of so many jobs that share this work."""
        return replace(self, gmacs=self.gmacs / jobs, decoded=self.decoded // jobs)


@dataclass(frozen=True)
class ImageCounts:
    train: int
    validation: int
    test: int


def training_demand(
    student: str, recipe: Recipe, size: int, counts: ImageCounts, *, two_stages: bool = False
) -> Demand:
    model = _known_student(student)
    batch = min(recipe.batch_size, counts.train)
    steps = max(recipe.max_epochs * math.ceil(counts.train / batch), recipe.min_steps or 0)
    if two_stages:
        steps += steps // 2
    validation = counts.validation if recipe.patience else 0
    # A training step costs about three forward passes.
    passes = 3 * steps * batch + recipe.max_epochs * validation + counts.test
    depth = max(1, model.gmacs / _DENSENET_121_GMACS) ** 0.75
    activations = _ACTIVATION_MB_PER_PIXEL * min(depth, 2) * batch * size**2
    return Demand(
        gmacs=passes * model.gmacs * (size / 224) ** 2,
        steps=steps,
        decoded=0,
        host_mb=_PROCESS_MB + _COPIES_OF_WEIGHTS * model.megabytes,
        network_mb=math.ceil(_COPIES_OF_WEIGHTS * model.megabytes + activations),
        images_mb=(counts.train + validation + counts.test) * 3 * size**2 // 10**6,
    )


def features_demand(student: str, size: int, images: int) -> Demand:
    gmacs = _known_student(student).gmacs * (size / 224) ** 2
    return replace(embedding_demand(images, images, gmacs), decoded=0)


def embedding_demand(images: int, new: int, gmacs: float = 0) -> Demand:
    """For these images, of which the cache lacks `new`. One takes `gmacs`, if that is known."""
    return Demand(
        gmacs=new * (gmacs or _LABELER_GMACS),
        steps=0,
        decoded=new,
        host_mb=3000 + images // 100,  # The model, and up to three copies of the vectors.
        network_mb=3000,
        images_mb=0,
    )


def head_demand(images: int, gold: int) -> Demand:
    """The default encoders give an image 2,688 numbers, and a gold image has 2,049 features."""
    host_mb = 2000 + images // 30 + gold // 15
    return Demand(images * 0.01 + gold * 0.1, 0, 0, host_mb, network_mb=0, images_mb=0)


def frozen_demand(images: int, fitted: list[int]) -> Demand:
    """For frozen cells that are fitted on these numbers of images, out of `images`."""
    # This stands for time. A solver's small products run far below the speed of a network.
    gmacs = sum(2 + count * 0.005 for count in fitted)
    return Demand(gmacs, 0, 0, 1500 + images // 40, network_mb=0, images_mb=0)


def _known_student(name: str) -> Model:
    model = pinned_student(name)
    return model if model.gmacs else _UNKNOWN_STUDENT
