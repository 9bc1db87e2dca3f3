"""How long jobs will take on this machine's cores, before any has run."""

import os
import timeit

import numpy as np

from goldcross.jobs.demand import Demand

START_UP_SECONDS = 6  # To import torch, which a cell's own clock does not count.
_SHARE_OF_PEAK = 0.75  # A network runs at about this share of a matrix product's speed.
_OTHER_SECONDS = 30


def seconds_on_cpu(demands: list[Demand], cores: int) -> float:
    square = np.ones((1000, 1000), np.float32)  # Its product is a billion multiply-adds.
    peak = 1 / min(timeit.repeat(lambda: square @ square, number=1, repeat=30))
    speed = _SHARE_OF_PEAK * peak * min(1, cores / (os.cpu_count() or 1))
    starting = START_UP_SECONDS * len(demands) / cores
    return sum(demand.gmacs for demand in demands) / speed + starting + _OTHER_SECONDS


def duration(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return f"{minutes} min" if minutes < 120 else f"{minutes / 60:,.0f} h"
