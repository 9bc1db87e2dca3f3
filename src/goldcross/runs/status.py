"""Which cells of a study are done, failed, stale and left, and how long the rest may take."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from goldcross.base.errors import listing
from goldcross.base.files import read_json
from goldcross.jobs.duration import START_UP_SECONDS, duration
from goldcross.jobs.job_logs import logged_failure
from goldcross.jobs.spare import holds_result, spare_of
from goldcross.runs.plan import Plan
from goldcross.stages.frozen_batch import read_members

_STATES = ("done", "failed", "stale", "left")
_SILENT_SECONDS = 90  # A cell that trains logs its progress more often.


@dataclass(frozen=True)
class _Timing:
    seconds: float
    finished_at: float | None  # The earliest cells did not record it.

    @classmethod
    def of(cls, metrics_file: Path) -> _Timing:
        record = read_json(metrics_file)
        return cls(record["seconds"], record.get("finished_at"))


def describe_status(plan: Plan) -> str:
    states: dict[str, list[str]] = {state: [] for state in _STATES}
    failures, records, of_batches = defaultdict(list), {}, _failures_of_batches(plan)
    for key, job in plan.cells.items():
        metrics = plan.metrics_file(key)
        log_file = metrics.with_name("train.log")
        results = (path for path in (metrics, spare_of(metrics)) if holds_result(path, job.spec))
        if result := next(results, None):
            state, records[key] = "done", _Timing.of(result)
        elif failure := logged_failure(log_file, job.spec) or of_batches.get(metrics):
            state = "failed"
            failures[failure].append(key)
        else:
            state = "stale" if metrics.exists() else "left"
        states[state].append(key)

    counts = ", ".join(f"{len(keys):,} {state}" for state, keys in states.items())
    lines = [f"{plan.results.name}: {counts}."]
    lines += [f"Failed: {listing(keys, 3)}\n  {failure}" for failure, keys in failures.items()]
    if states["stale"]:
        lines.append(
            f"Stale, as settings, data or code have changed: {listing(states['stale'], 3)}"
        )
    trained = plan.jobs.get("train", {}).keys()  # A frozen cell takes too little time to count.
    if trained - records.keys():
        timings = {key: record for key, record in records.items() if key in trained}
        lines.append(_time_left(plan, timings, states["left"] + states["stale"]))
    return "\n".join(lines)


def _failures_of_batches(plan: Plan) -> dict[Path, str]:
    """By a frozen cell's metrics file, the error that stopped its batch."""
    return {
        Path(cell.metrics): failure
        for key, job in plan.jobs.get("frozen_batch", {}).items()
        if (failure := logged_failure(plan.results / f"logs/frozen_batch/{key}.log", job.spec))
        for cell in read_members(job.spec)
    }


def _time_left(plan: Plan, records: dict[str, _Timing], left: list[str]) -> str:
    if not records:
        return "The time left is estimated once a cell is done."
    jobs = {key: job.demand for key, job in plan.jobs["train"].items() if job.demand}
    sizes = {key: [1, demand.steps, demand.gmacs] for key, demand in jobs.items()}
    seconds = {key: record.seconds + START_UP_SECONDS for key, record in records.items()}
    known = np.array([sizes[key] for key in records], float)
    rest = np.array([sizes[key] for key in jobs if key not in records], float)
    each = predict_seconds(known, np.array(list(seconds.values())), rest)
    ends = {key: record.finished_at for key, record in records.items() if record.finished_at}
    logs = (plan.metrics_file(key).with_name("train.log") for key in left)
    running = sum(
        log.exists() and log.stat().st_mtime > time.time() - _SILENT_SECONDS for log in logs
    )
    at_once = max(running, cells_at_once([(end - seconds[key], end) for key, end in ends.items()]))
    total = max(each.sum() / at_once, each.max())
    return (
        f"About {duration(total)} of training is left, at the pace of the finished "
        f"cells and {at_once} at a time."
    )


def predict_seconds(known: np.ndarray, seconds: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """The time of each row of `rest`, from a fit to the `seconds` of the rows `known`.

    A row describes a cell by three costs: a 1 for its start, its steps, and its arithmetic.
    """
    # Cells of much the same size cannot tell these costs apart, so charge it all to arithmetic.
    if len(known) < 2 * known.shape[1] or known[:, -1].max() < 3 * known[:, -1].min():
        rate = (seconds - START_UP_SECONDS).sum() / known[:, -1].sum()
        return START_UP_SECONDS + rate * rest[:, -1]
    return rest @ nnls(known, seconds)[0]


def cells_at_once(spans: list[tuple[float, float]]) -> int:
    """How many cells usually ran side by side, from the start and end of each finished one."""
    if not spans:
        return 1
    starts, ends = np.transpose(spans)
    middles = (starts + ends) / 2
    overlaps = np.sort(starts).searchsorted(middles) - np.sort(ends).searchsorted(middles)
    # Cells that still run are not among them, which hides most of the latest overlaps.
    return max(1, round(np.quantile(overlaps, 0.75)))
