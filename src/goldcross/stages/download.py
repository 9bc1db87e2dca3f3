"""Fetch one file of a built-in data set."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldcross.jobs.graph import Input, Output
from goldcross.jobs.stage import Job, once

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


DEPENDS_ON_CODE = False


@dataclass(frozen=True)
class Spec:
    """It names no mirror, so a new mirror redoes no job."""

    builtin: str
    file: str


@once
def plan_downloads(planner: Planner, data: StudyData) -> list[Output]:
    """There are none for local data."""
    if data.dataset or not data.builtin:
        return []
    name = str(data.entry.builtin)
    return [
        planner.add(f"{name}/{file.name}", Spec(name, file.name), size=file.most_bytes)
        for file in data.builtin.downloads(data.entry.size)
    ]


def plan_source(planner: Planner, data: StudyData) -> Input:
    """The input of a job that reads the data set's own files: its downloads, or its path."""
    return plan_downloads(planner, data) or str(data.path)


def run(job: Job, spec: Spec) -> None:
    from goldcross.data.builtin.fetch import fetch_file

    fetch_file(spec.builtin, spec.file, job.output)
