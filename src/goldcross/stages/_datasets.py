"""Pass several data sets to a stage that writes tables or pages."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import map_array
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Output
from goldcross.stages.labels import plan_labels
from goldcross.stages.pixels import plan_pixels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


def plan_all_labels(planner: Planner, names: Iterable[str]) -> list[Output]:
    return [plan_labels(planner, planner.datasets[name]) for name in names]


def plan_all_pixels(planner: Planner, names: Iterable[str]) -> list[Output]:
    return [plan_pixels(planner, planner.datasets[name]) for name in names]


def load_datasets(names: list[str], labels: list[Path]) -> dict[str, Dataset]:
    return dict(zip(names, map(Dataset.load, labels), strict=True))


def load_pixels(names: list[str], pixels: list[Path]) -> dict[str, np.ndarray]:
    return dict(zip(names, map(map_array, pixels), strict=True))
