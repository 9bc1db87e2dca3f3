"""Write a grid's report, and the short answer that the terminal shows."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_text
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.report.specs import Comparisons, DescribedLabeler
from goldcross.stages._datasets import load_datasets, load_pixels, plan_all_labels, plan_all_pixels
from goldcross.stages._grid import Grid

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    study: str
    datasets: list[str]
    credits: dict[str, str]  # For each built-in data set, the people who made it.
    labelers: list[DescribedLabeler]
    comparisons: Comparisons


def plan_report(planner: Planner, grid: Grid) -> Output:
    builtins = {name: planner.datasets[name].builtin for name in grid.datasets}
    labelers = [
        DescribedLabeler(
            own.data.name,
            own.name,
            own.description,
            own.entry.templates,
            own.entry.prompts,
            own.rule.threshold,
        )
        for own in grid.labelers(planner)
        if not own.grade
    ]
    credits = {name: builtin.credit for name, builtin in builtins.items() if builtin}
    spec = Spec(planner.results.name, grid.datasets, credits, labelers, grid.comparisons)
    inputs = {
        "labels": plan_all_labels(planner, grid.datasets),
        "pixels": plan_all_pixels(planner, grid.datasets),
    }
    return planner.add("", spec, inputs)


def run(
    job: Job,
    spec: Spec,
    *,
    labels: list[Path],
    pixels: list[Path],
    cells: Path,
    mistakes: Path,
    figures: Path,
) -> None:
    from goldcross.analysis.frames import read_frame
    from goldcross.report.page import report_pages
    from goldcross.report.results import Results

    page, answer = report_pages(
        Results.load_for_page(cells.parent, spec.comparisons),
        study=spec.study,
        datasets=load_datasets(spec.datasets, labels),
        pixels=load_pixels(spec.datasets, pixels),
        credits=spec.credits,
        labelers=spec.labelers,
        tables=cells.parent,
        mistakes=read_frame(mistakes),
        figures=figures,
    )
    write_text(job.named_outputs["page"], page)
    write_text(job.named_outputs["answer"], answer)
