"""How much of the machine a cell asks for."""

import json
import math
import shutil
import subprocess
from collections.abc import Iterable

import psutil

from goldcross.catalog import pinned

_COPIES_OF_WEIGHTS = 5  # With their gradients, Adam's two moments, and the best epoch's.
_BASE_MEMORY_MB = 1500
_ACTIVATION_MB_PER_PIXEL = 0.004  # Half as much again as DenseNet-121 takes in float32.


def cell_memory_mb(spec: str) -> int:
    settings = json.loads(spec)
    pixels = settings["recipe"]["batch_size"] * settings["size"] ** 2
    weights = pinned(f"timm/{settings['cell']['student']}").megabytes
    activations = _ACTIVATION_MB_PER_PIXEL * pixels * max(1, weights / 80) ** 0.5
    return math.ceil(_BASE_MEMORY_MB + _COPIES_OF_WEIGHTS * weights + activations)


def cell_threads(specs: Iterable[str], cores: int) -> int:
    """Cells side by side beat threads within one, so run as many as the memory holds."""
    needs = [cell_memory_mb(spec) for spec in specs]
    at_once = max(1, min(cores, len(needs), _memory_mb() // max(needs)))
    return math.ceil(cores / at_once)


def _memory_mb() -> int:
    """The smaller of the machine's memory and its first GPU's."""
    sizes = [psutil.virtual_memory().total >> 20]
    if shutil.which("nvidia-smi"):
        query = [
            "nvidia-smi",
            "--id=0",
            "--query-gpu=memory.total",
            "--format=csv,noheader,nounits",
        ]
        answer = subprocess.run(query, capture_output=True, text=True, check=False).stdout.strip()
        sizes += [int(answer)] if answer.isdigit() else []
    return min(sizes)
