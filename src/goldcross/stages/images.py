"""List a data set's images, with a hash of each."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.records import optional
from goldcross.data.settings import Layout
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.download import plan_downloads, plan_source

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1


@dataclass(frozen=True)
class Spec:
    layout: Layout | None
    content: str | None  # For local data, a fingerprint of the list that planning saw.
    downloads: list[Output] | None = optional(None)


@once
def plan_images(planner: Planner, data: StudyData) -> Output:
    spec = Spec(data.layout, data.files_fingerprint, plan_downloads(planner, data) or None)
    return planner.add("#", spec, {"source": plan_source(planner, data)}, by_content=True)


def run(job: Job, spec: Spec, *, source: Path | list[Path]) -> None:
    from goldcross.data.index import write_index
    from goldcross.data.sources import Source

    files = Source(source, job.config.resources_folder, spec.layout)
    write_index(files, job.output, expected=spec.content)
