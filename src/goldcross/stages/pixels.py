"""Decode a data set's images once, into the array that its students read."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.records import optional
from goldcross.data.dataset import Dataset
from goldcross.data.depth import Scales
from goldcross.data.settings import Layout
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.download import plan_source
from goldcross.stages.labels import data_fingerprints, plan_labels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1


@dataclass(frozen=True)
class Spec:
    pictures: str  # A fingerprint of the image files.
    size: int
    layout: Layout | None
    intensity_scales: Scales | None = optional(None)


@once
def plan_pixels(planner: Planner, data: StudyData) -> Output:
    pictures, side = data_fingerprints(planner, data).pictures, data.entry.size
    unpacked = data.builtin.unpacked_bytes if data.builtin and not data.dataset else 0
    return planner.add(
        "#",
        Spec(pictures, side, data.layout, data.intensity_scales),
        {"source": plan_source(planner, data), "labels": plan_labels(planner, data)},
        by_content=True,
        size=data.count * side**2 * 3 + unpacked,
    )


def run(job: Job, spec: Spec, *, source: Path | list[Path], labels: Path) -> None:
    from goldcross.data.pixels import write_pixels
    from goldcross.data.sources import Source

    files = Source(source, job.config.resources_folder, spec.layout)
    write_pixels(files, Dataset.load(labels), job.output, size=spec.size, workers=job.threads)
