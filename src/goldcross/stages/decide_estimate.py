"""Estimate for one data set whether weak labels help, by cross-validating linear heads."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_json
from goldcross.base.records import plain
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages._case import CaseSpec, load_case, plan_users_case

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


@dataclass(frozen=True)
class Spec:
    case: CaseSpec
    methods: list[str]
    budget: int | None


def plan_decide_estimate(planner: Planner, data: StudyData) -> Output:
    case, inputs = plan_users_case(planner, data)
    if not case.labelers:
        problem = "`decide` needs a labeler. Add `labelers`."
        raise planner.file.error(("datasets", data.name), problem)
    spec = Spec(case, planner.study.decision.method, planner.config.budget)
    return planner.add(f"{data.name}-#", spec, inputs)


def run(
    job: Job, spec: Spec, *, labels: Path, features: Path, scores: list[Path], vectors: list[Path]
) -> None:
    from goldcross.decision.advice import advise

    case = load_case(spec.case, labels, features, scores, vectors)
    write_json(job.output, plain(advise(case, spec.case.dataset, spec.methods, spec.budget)))
