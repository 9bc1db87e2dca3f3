"""Try a student that is not in the catalog on one batch, before any long job starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.catalog import STUDENTS
from goldcross.base.files import write_text
from goldcross.base.process import no_collecting
from goldcross.jobs.stage import Job
from goldcross.stages.features import features_side
from goldcross.stages.fetch_student import plan_student_weights

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


FEATURES, EXPORT = "features", "export"  # The two kinds of trial. The second includes the first.


@dataclass(frozen=True)
class Spec:
    student: str
    side: int  # For its features.
    size: int | None  # For training and export, if those are tried too.


def plan_student_trials(planner: Planner, data: StudyData) -> None:
    size = data.entry.size
    for kind, student, trained_size in (
        (FEATURES, planner.study.student_for(data.name), None),
        (EXPORT, planner.config.student, size),
    ):
        if student and student not in STUDENTS:
            inputs = {"weights": plan_student_weights(planner, student)}
            spec = Spec(student, features_side(size, student), trained_size)
            planner.add(f"{kind}/{student}-#", spec, inputs)


def run(job: Job, spec: Spec, *, weights: Path | None = None) -> None:
    with no_collecting():
        from goldcross.training.trial import try_student

    try_student(spec.student, weights, side=spec.side, size=spec.size)
    write_text(job.output, f"{spec.student} works.\n")
