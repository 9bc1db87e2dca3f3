"""Fetch a student's pretrained weights from the Hugging Face Hub."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldcross.base.catalog import pinned_student
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


DEPENDS_ON_CODE = False


@dataclass(frozen=True)
class Spec:
    student: str
    revision: str | None


@once
def plan_student_weights(planner: Planner, student: str) -> Output | None:
    """A student that starts at random has none."""
    if student.endswith(".untrained"):
        return None
    model = pinned_student(student)
    return planner.add(f"{student}-#", Spec(student, model.revision), size=model.megabytes * 10**6)


def run(job: Job, spec: Spec) -> None:
    from goldcross.training.weights import fetch_student

    fetch_student(spec.student, spec.revision, job.output)
