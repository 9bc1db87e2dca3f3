"""Which cells of a study are done, failed, stale and left, and how long the rest may take."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from goldcross.errors import listing
from goldcross.files import read_json
from goldcross.jobs import logged_failure
from goldcross.study.plan import Plan
from goldcross.training.spare import holds_result, spare_of

_STATES = ("done", "failed", "stale", "left")
_START_UP_SECONDS = 6  # Importing torch, which a cell's own clock misses.
_RECENT_CELLS = 50


def describe_status(plan: Plan) -> str:
    states: dict[str, list[str]] = {state: [] for state in _STATES}
    failures, records = defaultdict(list), {}
    for key, job in plan.jobs["train"].items():
        metrics = plan.metrics_file(key)
        results = (path for path in (metrics, spare_of(metrics)) if holds_result(path, job["spec"]))
        if result := next(results, None):
            state, records[key] = "done", read_json(result)
        elif failure := logged_failure(metrics.with_name("train.log"), job["spec"]):
            state = "failed"
            failures[failure].append(key)
        else:
            state = "stale" if metrics.exists() else "left"
        states[state].append(key)

    counts = ", ".join(f"{len(keys):,} {state}" for state, keys in states.items())
    lines = [f"{Path(plan.results).name}: {counts}."]
    lines += [f"Failed: {listing(keys, 3)}\n  {failure}" for failure, keys in failures.items()]
    if states["stale"]:
        lines.append(
            f"Stale, as settings, data or code have changed: {listing(states['stale'], 3)}"
        )
    if len(records) < len(plan.jobs["train"]):
        lines.append(_time_left(plan, records))
    return "\n".join(lines)


def _time_left(plan: Plan, records: dict[str, dict]) -> str:
    if not records:
        return "The time left is estimated once a cell is done."
    jobs = plan.jobs["train"]
    sizes = {key: [1, job["demand"]["steps"], job["demand"]["gmacs"]] for key, job in jobs.items()}
    seconds = {key: record["seconds"] + _START_UP_SECONDS for key, record in records.items()}
    known = np.array([sizes[key] for key in records], float)
    rest = np.array([sizes[key] for key in jobs if key not in records], float)
    total = predict_seconds(known, np.array(list(seconds.values())), rest)
    ends = {
        key: record["finished_at"] for key, record in records.items() if "finished_at" in record
    }
    at_once = cells_at_once([(end - seconds[key], end) for key, end in ends.items()])
    return (
        f"About {_duration(total / at_once)} of training is left, at the pace of the finished "
        f"cells and {at_once:.1f} at a time."
    )


def predict_seconds(known: np.ndarray, seconds: np.ndarray, rest: np.ndarray) -> float:
    """The total for `rest`. Rows hold a 1, the steps and the arithmetic, which each cost time."""
    # Cells of much the same size cannot tell these costs apart, so charge it all to arithmetic.
    if len(known) < 2 * known.shape[1] or known[:, -1].max() < 3 * known[:, -1].min():
        rate = (seconds - _START_UP_SECONDS).sum() / known[:, -1].sum()
        return float((_START_UP_SECONDS + rate * rest[:, -1]).sum())
    return float((rest @ nnls(known, seconds)[0]).sum())


def cells_at_once(spans: list[tuple[float, float]]) -> float:
    """How many of the latest cells ran side by side, while any ran."""
    recent = sorted(sorted(spans, key=lambda span: span[1])[-_RECENT_CELLS:])
    busy, reached = 0.0, -np.inf
    for start, end in recent:
        busy += max(0, end - max(start, reached))
        reached = max(reached, end)
    return sum(end - start for start, end in recent) / busy if busy else 1


def _duration(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return f"{minutes} min" if minutes < 120 else f"{minutes / 60:,.0f} h"
