"""Check that the data is enough for the study, and leave a stamp file that says so.

The stamp's name holds a fingerprint of the jobs that wait for it. So after any change there is a
new stamp, which makes Snakemake redo stale outputs even if its records in .snakemake/ are lost.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_text
from goldcross.base.fingerprints import fingerprint
from goldcross.base.records import optional
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages.labels import plan_labels
from goldcross.study.checks import Needs, check_dataset

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    study: str
    jobs: str  # A fingerprint of the jobs' specs.
    needs: list[tuple[str, Needs]]  # For each data set.
    time: float | None = optional(None)


def plan_check(planner: Planner, needs: Mapping[str, Needs], partial: str | None) -> Output:
    """The check of a grid. `partial` names the folder of a report on some of its cells."""
    specs = {
        stage: {key: job.spec for key, job in jobs.items()} for stage, jobs in planner.jobs.items()
    }
    spec = Spec(planner.file.path.name, fingerprint(specs), list(needs.items()))
    inputs = {"labels": [plan_labels(planner, planner.datasets[name]) for name in needs]}
    if partial:
        # This may run beside the whole study, and must not remove that run's stamp.
        return planner.add(f"{partial}/#", replace(spec, time=time.time()), inputs)
    return planner.add("#", spec, inputs)


def plan_stamp(planner: Planner, goal: str, answers: list[Output]) -> Output:
    """A stamp with nothing to check, for the jobs that write a goal's answer."""
    jobs = fingerprint([planner[output].spec for output in answers])
    return planner.add(f"{goal}/#", Spec(planner.file.path.name, jobs, []))


def run(job: Job, spec: Spec, *, labels: list[Path] | None = None) -> None:
    for (name, needs), path in zip(spec.needs, labels or (), strict=True):
        check_dataset(spec.study, name, Dataset.load(path), needs)
    # With no older stamp left, a return to an earlier form of the study also counts as a change.
    for older in job.output.parent.glob("*.txt"):
        older.unlink()
    write_text(job.output, "Checked.\n")
