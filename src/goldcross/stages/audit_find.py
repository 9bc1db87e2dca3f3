"""Find one data set's suspect labels, and measure its labelers' noise."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_json
from goldcross.base.records import plain
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages._case import CaseSpec, load_case, plan_users_case
from goldcross.stages.head import plan_head

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


@dataclass(frozen=True)
class Spec:
    case: CaseSpec


def plan_audit_find(planner: Planner, data: StudyData) -> Output:
    case, inputs = plan_users_case(planner, data)
    return planner.add(f"{data.name}-#", Spec(case), {**inputs, "head": plan_head(planner, data)})


def run(
    job: Job,
    spec: Spec,
    *,
    labels: Path,
    features: Path,
    scores: list[Path],
    vectors: list[Path],
    head: Path,
) -> None:
    from goldcross.audit.findings import audit_labels
    from goldcross.model.head_result import HeadResult

    case = load_case(spec.case, labels, features, scores, vectors)
    write_json(
        job.output,
        plain(audit_labels(case, spec.case.dataset, HeadResult.load(head).probabilities)),
    )
