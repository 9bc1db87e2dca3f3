"""What each job asks of this machine, or of a cluster: threads, memory, a GPU and time."""

import math
import os
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from goldcross.base.errors import StudyError
from goldcross.jobs.demand import Demand
from goldcross.jobs.memory import memory_limit_mb

_CUDA_HOST_MB = 2000  # For CUDA's libraries.
_CUDA_DEVICE_MB = 2000  # For its context, and for the batches of an evaluation.

# A third of what an AVX2 core does, and about what a V100 does without bf16.
_GMACS_PER_CORE_SECOND, _GMACS_PER_GPU_SECOND = 8, 2000
_SECONDS_PER_GPU_STEP = 0.1
_DECODED_PER_CORE_SECOND = 10
_START_MINUTES = 3
_LONGEST_MINUTES = 24 * 60  # Most queues allow no more, and long jobs resume.
_SHORT_MINUTES = 15  # A group of twelve must stay within a day, even at its fourth attempt.
_MOST_CELLS_ON_A_CARD = 12
_LEAST_SHARD_MINUTES, _THREADS_PER_SHARD = 10, 4
_BRIEF_GMACS_PER_CORE = 400  # About ten seconds.
_MOST_SHARDS = 16  # Each shard has to read all of a compressed archive to find its own images.


@dataclass(frozen=True)
class Machine:
    """What each job gets. A job on a cluster cannot work this out, so the saved plan holds it."""

    gpu: bool
    cores: int
    cell_threads: int
    cluster: bool = False
    short_cells_at_once: int = 1  # In one job of a cluster.
    most_shards: int = 1

    @classmethod
    def of_cluster(cls, cores: int, gpus: int | None, *, may_share: bool = True) -> Machine:
        if gpus is None:
            raise StudyError(
                "Add `gpu=1` to --resources, or `gpu=0` to use the cluster's CPUs. "
                "A --resources of your own replaces the profile's."
            )
        # A small cell keeps one core busy, but not a whole card.
        at_once = min(cores, _MOST_CELLS_ON_A_CARD) if gpus and may_share else 1
        return cls(
            gpus > 0, cores, cores, True, short_cells_at_once=at_once, most_shards=_MOST_SHARDS
        )

    @classmethod
    def local(
        cls, cores: int, gpu_jobs: int, cells: Iterable[Demand], mem_mb: int | None = None
    ) -> Machine:
        """Run as many cells at once as memory allows. That is faster than more threads each.

        `mem_mb` is the limit that the user gave to `--resources`.
        """
        alone = cls(gpu_jobs > 0, cores, cores)
        needs = [alone.memory_mb(cell) for cell in cells] or [1]
        limit = memory_limit_mb()
        fit = min(limit, mem_mb or limit) // max(needs)
        at_once = max(1, min(cores, len(needs), fit, gpu_jobs or cores))
        # On the CPU, one job that embeds keeps all the cores busy.
        shards = min(cores // _THREADS_PER_SHARD, gpu_jobs, _MOST_SHARDS)
        return cls(alone.gpu, cores, math.ceil(cores / at_once), most_shards=shards)

    def memory_mb(self, demand: Demand) -> int:
        # A cluster also counts the file cache. Without it, every epoch would read the disk.
        cached = demand.images_mb if self.cluster else 0
        return demand.host_mb + cached + (_CUDA_HOST_MB if self.gpu else demand.network_mb)

    def gpu_mb(self, demand: Demand) -> int:
        return _CUDA_DEVICE_MB + demand.network_mb + demand.images_mb if self.gpu else 0

    def minutes(self, demand: Demand, threads: int) -> int:
        if self.gpu:
            seconds = demand.gmacs / _GMACS_PER_GPU_SECOND + demand.steps * _SECONDS_PER_GPU_STEP
        else:
            seconds = demand.gmacs / (_GMACS_PER_CORE_SECOND * threads)
        seconds += demand.decoded / (_DECODED_PER_CORE_SECOND * threads)
        return _START_MINUTES + math.ceil(seconds / 60)

    def is_short(self, cell: Demand) -> bool:
        return self.minutes(cell, self.cell_threads) <= _SHORT_MINUTES

    def shards(self, embedding: Demand) -> int:
        """How many jobs should share this embedding. Each has to load the model."""
        minutes = self.minutes(embedding, _THREADS_PER_SHARD) - _START_MINUTES
        most = self.most_shards if embedding.divisible else 1
        return max(1, min(minutes // _LEAST_SHARD_MINUTES, most))

    def embedding_threads(self, shard: Demand, shards: int = 1) -> int:
        """A brief job spends much of its time on imports, on one core. So two run side by side."""
        if self.cluster:
            return self.cores
        is_brief = not self.gpu and shard.gmacs < _BRIEF_GMACS_PER_CORE * self.cores
        return max(1, self.cores // max(shards, 2 if is_brief else 1))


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
