"""Choose among `decision.method` for one part of a student's fit, and label its weak images."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages._case import CaseSpec, load_case, plan_case, plan_users_case

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1


@dataclass(frozen=True)
class Spec:
    case: CaseSpec
    methods: list[str]
    part: int


@once
def plan_fit_choose(planner: Planner, data: StudyData, student: str, part: int) -> Output:
    usual, usual_inputs = plan_users_case(planner, data)
    # The methods are compared on this student's features, and in the same groups as the head.
    methods = planner.study.decision.method
    _, inputs = plan_case(planner, data, student, usual.labelers, methods)
    inputs["labels"] = usual_inputs["labels"]
    return planner.add(f"{data.name}-{part}-#", Spec(usual, methods, part), inputs)


def run(
    job: Job, spec: Spec, *, labels: Path, features: Path, scores: list[Path], vectors: list[Path]
) -> None:
    from goldcross.decision.fit_parts import plan_part

    case = load_case(spec.case, labels, features, scores, vectors)
    plan_part(case, spec.case.dataset, spec.methods, spec.part).save(job.output)
