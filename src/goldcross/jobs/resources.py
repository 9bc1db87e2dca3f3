"""How much of a machine a cell or an embedding asks for. Requests err on the high side."""

import math
import os
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

from goldcross.base.catalog import Model
from goldcross.base.errors import StudyError
from goldcross.jobs.memory import memory_limit_mb
from goldcross.labeling.methods import METHODS
from goldcross.training.settings import Recipe

_PROCESS_MB = 1500
_CUDA_HOST_MB, _CUDA_DEVICE_MB = 2000, 2000  # Its libraries; its context and evaluation batches.
_COPIES_OF_WEIGHTS = 5  # With their gradients, Adam's two moments, and the best epoch's.
_ACTIVATION_MB_PER_PIXEL = 0.004  # Half as much again as DenseNet-121 takes in float32.
_DENSENET_121_GMACS = 2.9
_UNKNOWN_STUDENT = Model(None, megabytes=100, gmacs=5)
_LABELER_GMACS = 20  # A ViT-B/16.

# A third of what an AVX2 core does, and about what a V100 does without bf16.
_GMACS_PER_CORE_SECOND, _GMACS_PER_GPU_SECOND = 8, 2000
_SECONDS_PER_GPU_STEP = 0.1
_DECODED_PER_CORE_SECOND = 10
_START_MINUTES = 3
_LONGEST_MINUTES = 24 * 60  # Most queues allow no more, and long jobs resume.
_SHORT_MINUTES = 15  # A group of twelve must stay within a day, even at its fourth attempt.


class Demand(TypedDict):
    gmacs: float  # All its arithmetic, in billions of multiply-adds.
    steps: int
    decoded: int
    host_mb: int
    network_mb: int  # Weights and activations, which are wherever it computes.
    images_mb: int  # On a GPU only: the host maps them from their file.


def cell_demand(
    student: Model, recipe: Recipe, size: int, counts: dict[str, int], method: str | None = None
) -> Demand:
    """`counts` holds the numbers of `train`, `validation` and `test` images."""
    student = student if student.gmacs else _UNKNOWN_STUDENT
    batch = min(recipe.batch_size, counts["train"])
    steps = max(recipe.max_epochs * math.ceil(counts["train"] / batch), recipe.min_steps or 0)
    if method in METHODS and METHODS[method].schedule == "staged":
        steps += steps // 2
    validation = counts["validation"] if recipe.patience else 0
    passes = 3 * steps * batch + recipe.max_epochs * validation + counts["test"]
    depth = max(1, student.gmacs / _DENSENET_121_GMACS) ** 0.75
    activations = _ACTIVATION_MB_PER_PIXEL * min(depth, 2) * batch * size**2
    return Demand(
        gmacs=passes * student.gmacs * (size / 224) ** 2,
        steps=steps,
        decoded=0,
        host_mb=_PROCESS_MB + _COPIES_OF_WEIGHTS * student.megabytes,
        network_mb=math.ceil(_COPIES_OF_WEIGHTS * student.megabytes + activations),
        images_mb=(counts["train"] + validation + counts["test"]) * 3 * size**2 // 10**6,
    )


def features_demand(student: Model, size: int, images: int) -> Demand:
    gmacs = (student.gmacs or _UNKNOWN_STUDENT.gmacs) * (size / 224) ** 2
    return embedding_demand(images) | {"gmacs": images * gmacs, "decoded": 0}


def embedding_demand(images: int) -> Demand:
    host_mb = 3000 + images // 100  # The vectors, up to three times.
    return Demand(
        gmacs=images * _LABELER_GMACS,
        steps=0,
        decoded=images,
        host_mb=host_mb,
        network_mb=3000,
        images_mb=0,
    )


@dataclass(frozen=True)
class Machine:
    """What each job gets. Remote jobs read it from the frozen plan, since they cannot tell."""

    gpu: bool
    cores: int
    cell_threads: int
    cluster: bool = False

    @classmethod
    def of_cluster(cls, cores: int, gpus: int | None) -> "Machine":
        if gpus is None:
            raise StudyError(
                "Add `gpu=1` to --resources, or `gpu=0` to use the cluster's CPUs. "
                "A --resources of your own replaces the profile's."
            )
        return cls(gpus > 0, cores, cores, cluster=True)

    @classmethod
    def local(
        cls, cores: int, gpu_jobs: int, cells: Iterable[Demand], mem_mb: int | None = None
    ) -> "Machine":
        """Cells side by side beat threads within one, so run as many as the memory holds.

        `mem_mb` is the limit that the user gave to `--resources`.
        """
        alone = cls(gpu_jobs > 0, cores, cores)
        needs = [alone.memory_mb(cell) for cell in cells] or [1]
        limit = memory_limit_mb()
        fit = min(limit, mem_mb or limit) // max(needs)
        at_once = max(1, min(cores, len(needs), fit, gpu_jobs or cores))
        return cls(alone.gpu, cores, math.ceil(cores / at_once))

    def memory_mb(self, demand: Demand) -> int:
        # A cluster counts cached pages too, and without them every epoch reads the disk again.
        cached = demand["images_mb"] if self.cluster else 0
        return demand["host_mb"] + cached + (_CUDA_HOST_MB if self.gpu else demand["network_mb"])

    def gpu_mb(self, demand: Demand) -> int:
        return _CUDA_DEVICE_MB + demand["network_mb"] + demand["images_mb"] if self.gpu else 0

    def minutes(self, demand: Demand, threads: int) -> int:
        if self.gpu:
            seconds = (
                demand["gmacs"] / _GMACS_PER_GPU_SECOND + demand["steps"] * _SECONDS_PER_GPU_STEP
            )
        else:
            seconds = demand["gmacs"] / (_GMACS_PER_CORE_SECOND * threads)
        seconds += demand["decoded"] / (_DECODED_PER_CORE_SECOND * threads)
        return _START_MINUTES + math.ceil(seconds / 60)

    def is_short(self, cell: Demand) -> bool:
        return self.minutes(cell, self.cell_threads) <= _SHORT_MINUTES


def has_nvidia_card() -> bool:
    """Whether the driver lists a card that is not hidden. The launcher has no torch to ask."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).stdout
    # After a driver update with no reboot, the card is there but nvidia-smi cannot list it.
    return b"GPU " in listed or b"mismatch" in listed


def more_memory(megabytes: int, attempt: int) -> int:
    return math.ceil(megabytes * 1.5 ** (attempt - 1))


def more_time(minutes: int, attempt: int) -> int:
    return min(minutes * 2 ** (attempt - 1), _LONGEST_MINUTES)
