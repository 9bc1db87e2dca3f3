"""Show the user's own images, as the student sees them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_text
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages._datasets import load_datasets, load_pixels, plan_all_labels, plan_all_pixels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    study: str
    datasets: list[str]


def plan_gallery(planner: Planner, datasets: list[str]) -> Output:
    inputs = {
        "labels": plan_all_labels(planner, datasets),
        "pixels": plan_all_pixels(planner, datasets),
    }
    return planner.add("", Spec(planner.results.name, datasets), inputs)


def run(
    job: Job, spec: Spec, *, labels: list[Path], pixels: list[Path], mistakes: Path | None = None
) -> None:
    from goldcross.analysis.frames import read_frame
    from goldcross.report.gallery import gallery_page

    page = gallery_page(
        spec.study,
        load_datasets(spec.datasets, labels),
        load_pixels(spec.datasets, pixels),
        read_frame(mistakes) if mistakes else None,
    )
    write_text(job.output, page)
