"""What a run is about to do: its cells, its downloads, and the disk that it needs."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import MAKE_ROOM, byte_size, free_bytes
from goldcross.jobs.duration import duration, seconds_on_cpu
from goldcross.runs.plan import Plan

_LEAST_FREE_BYTES = 5 * 10**6


def outlook(plan: Plan, due: Iterable[tuple[str, str]], resources: Path, cores: int = 0) -> str:
    """`due` holds the rule and key of each job that has to run, on `cores` of this machine."""
    jobs = [(rule, plan.jobs[rule][key]) for rule, key in due if key in plan.jobs.get(rule, ())]
    cells = plan.jobs.get("train", {}).values()
    sizes = Counter(name for cell in cells for name in cell["experiments"])
    left = sum(rule == "train" for rule, _ in jobs)
    fetches = [
        job["bytes"] for rule, job in jobs if rule == "download" or rule.startswith("fetch_")
    ]
    unknown = f", and {fetches.count(0)} more of unknown size" if 0 in fetches else ""
    disk, free = sum(job["bytes"] for _, job in jobs), free_bytes(resources)
    planned = f"{len(cells):,} cell{'s' * (len(cells) > 1)}"
    planned += " selected or finished" if plan.only else ""
    grid = [
        f"Study {Path(plan.results).name}: {planned}, {left:,} to train now.",
        f"Experiments, which may share cells: {', '.join(f'{e} {n:,}' for e, n in sizes.items())}.",
    ]
    advising = not left and any(rule in ("advise", "export", "rank") for rule, _ in jobs)
    lines = [
        *([] if advising or not cells else grid),
        f"To download: {f'up to {byte_size(sum(fetches))}{unknown}' if fetches else 'nothing'}.",
        f"Disk needed: about {byte_size(disk)}; {byte_size(free)} is free under {resources}.",
    ]
    if advising and cores:
        seconds = seconds_on_cpu([job["demand"] for _, job in jobs if "demand" in job], cores)
        lines.append(f"Time: about {duration(seconds)} on {cores} cores, or far less with a GPU.")
    return "\n".join(
        [*lines, f"Warning: that is too little. {MAKE_ROOM}"] if disk > free else lines
    )


def require_room_to_start(plan: Plan, due: Iterable[tuple[str, str]], resources: Path) -> None:
    """The other sizes are estimates, so their own jobs decide."""
    if free_bytes(Path(plan.results)) < _LEAST_FREE_BYTES:
        raise StudyError(f"{plan.results}: the disk is full. Free some, and run again.")
    needed = sum(plan.jobs[rule][key]["bytes"] for rule, key in due if rule == "download")
    begun = sum(path.stat().st_size for path in resources.glob("downloads/*/.unfinished-*/*"))
    if needed - begun > free_bytes(resources):
        raise StudyError(f"{resources}: the downloads alone do not fit. {MAKE_ROOM}")


def require_nothing_to_fetch(due: Iterable[tuple[str, str]], resources: Path) -> None:
    """A report on finished cells holds no lock, so it starts no long job."""
    if any(rule in ("download", "fetch_labeler", "embed") for rule, _ in due):
        raise StudyError(
            f"{resources} lacks data or embeddings that the report needs. Give the run's own "
            "`--config resources=FOLDER`, or run the study to make them again."
        )
