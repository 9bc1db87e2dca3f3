"""What a run is about to do: its cells, its downloads, and the disk that it needs."""

from collections import Counter
from pathlib import Path

from goldcross.base.errors import StudyError, counted
from goldcross.base.files import MAKE_ROOM, byte_size, free_bytes
from goldcross.jobs.duration import duration, seconds_on_cpu
from goldcross.jobs.graph import Output, PlannedJob
from goldcross.runs.plan import CELL_STAGES, Plan
from goldcross.runs.planning import goals

_LEAST_FREE_BYTES = 5 * 10**6
FETCHING_STAGES = ("download", "fetch_labeler", "fetch_student")


def outlook(
    plan: Plan, due: list[Output], resources: Path, cores: int = 0, in_batches: int = 0
) -> str:
    """A few lines about the jobs that are `due`. With `cores`, they run on this machine's CPU.

    `in_batches` is the number of frozen cells that the batches among them have to fit.
    """
    cells, to_train = plan.cells.values(), len(_jobs(plan, due, *CELL_STAGES)) + in_batches
    is_for_a_goal = not to_train and any(job.rule in goals() for job in due)
    lines = []
    if cells and not is_for_a_goal:
        sizes = Counter(name for cell in cells for name in cell.experiments)
        planned = counted(len(cells), "cell") + (" selected or finished" if plan.only else "")
        shown = ", ".join(f"{name} {count:,}" for name, count in sizes.items())
        lines.append(f"Study {plan.results.name}: {planned}, {to_train:,} to train now.")
        lines.append(f"Experiments, which may share cells: {shown}.")

    fetches = [job.size for job in _jobs(plan, due, *FETCHING_STAGES)]
    unknown = f", and {fetches.count(0)} more of unknown size" if 0 in fetches else ""
    fetched = f"up to {byte_size(sum(fetches))}{unknown}" if fetches else "nothing"
    jobs = _jobs(plan, due, *plan.jobs)
    disk, free = sum(job.size for job in jobs), free_bytes(resources)
    lines.append(f"To download: {fetched}.")
    lines.append(
        f"Disk needed: about {byte_size(disk)}; {byte_size(free)} is free under {resources}."
    )
    if is_for_a_goal and cores:
        seconds = seconds_on_cpu([job.demand for job in jobs if job.demand], cores)
        lines.append(f"Time: about {duration(seconds)} on {cores} cores, or far less with a GPU.")
    if disk > free:
        lines.append(f"Warning: that is too little. {MAKE_ROOM}")
    return "\n".join(lines)


def require_room_to_start(plan: Plan, due: list[Output], resources: Path) -> None:
    """Only the downloads' sizes are sure. The others are estimates, so their own jobs check."""
    if free_bytes(plan.results) < _LEAST_FREE_BYTES:
        raise StudyError(f"{plan.results}: the disk is full. Free some, and run again.")
    needed = sum(job.size for job in _jobs(plan, due, "download"))
    begun = sum(path.stat().st_size for path in resources.glob("downloads/*/.unfinished-*/*"))
    if needed - begun > free_bytes(resources):
        raise StudyError(f"{resources}: the downloads alone do not fit. {MAKE_ROOM}")


def require_nothing_to_fetch(due: list[Output], resources: Path) -> None:
    """A report on finished cells holds no lock, so it must start no long job."""
    if any(job.rule in ("download", "fetch_labeler", "embed") for job in due):
        raise StudyError(
            f"{resources} lacks data or embeddings that the report needs. Give the run's own "
            "`--config resources=FOLDER`, or run the study to make them again."
        )


def _jobs(plan: Plan, due: list[Output], *stages: str) -> list[PlannedJob]:
    return [
        plan.jobs[job.rule][job.key]
        for job in due
        if job.rule in stages and job.key in plan.jobs.get(job.rule, ())
    ]
