"""Choose the method for one part of a fit, and label that part's weak images."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages._case import CaseSpec, load_case, plan_users_case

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
def plan_fit_choose(planner: Planner, data: StudyData, part: int) -> Output:
    case, inputs = plan_users_case(planner, data)
    spec = Spec(case, planner.study.decision.method, part)
    return planner.add(f"{data.name}-{part}-#", spec, inputs)


def run(
    job: Job, spec: Spec, *, labels: Path, features: Path, scores: list[Path], vectors: list[Path]
) -> None:
    from goldcross.decision.fit_parts import plan_part

    case = load_case(spec.case, labels, features, scores, vectors)
    plan_part(case, spec.case.dataset, spec.methods, spec.part).save(job.output)
