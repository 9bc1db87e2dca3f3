"""Write the answer of `audit`: the suspect labels as a table and as a gallery."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import read_json
from goldcross.jobs.answers import new_answer, results_of
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Goal, Job
from goldcross.stages._datasets import load_datasets, load_pixels, plan_all_labels, plan_all_pixels
from goldcross.stages.audit_find import plan_audit_find
from goldcross.stages.try_student import FEATURES

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    study: str
    datasets: list[str]


def plan_audit_page(planner: Planner) -> Output:
    inputs = {
        "findings": [plan_audit_find(planner, data) for data in planner.datasets.values()],
        "labels": plan_all_labels(planner, planner.datasets),
        "pixels": plan_all_pixels(planner, planner.datasets),
    }
    return planner.add("", Spec(planner.results.name, list(planner.datasets)), inputs)


GOAL = Goal("audit", plan_audit_page, "Gallery", files_rule="audit_files", student_trial=FEATURES)


def run(
    job: Job, spec: Spec, *, findings: list[Path], labels: list[Path], pixels: list[Path]
) -> None:
    from goldcross.audit.findings import Findings
    from goldcross.report.audit import write_audit

    found = {
        name: Findings(**read_json(path))
        for name, path in zip(spec.datasets, findings, strict=True)
    }
    datasets, arrays = load_datasets(spec.datasets, labels), load_pixels(spec.datasets, pixels)
    with new_answer(job.output, job.spec_json) as folder:
        write_audit(spec.study, found, datasets, arrays, folder, results_of(job.output))
