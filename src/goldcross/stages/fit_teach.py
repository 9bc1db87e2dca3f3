"""Fit the head for one part of a student's fit, and give that part's weak images soft labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.head import HeadSpec, demand_of, load_head_inputs, plan_head_inputs

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1


@dataclass(frozen=True)
class Spec:
    head: HeadSpec
    part: int


@once
def plan_fit_teach(planner: Planner, data: StudyData, part: int) -> Output:
    head, inputs = plan_head_inputs(planner, data)
    return planner.add(f"{data.name}-{part}-#", Spec(head, part), inputs, demand=demand_of(data))


def run(job: Job, spec: Spec, *, labels: Path, scores: list[Path], embeddings: list[Path]) -> None:
    from goldcross.decision.fit_parts import taught_part

    inputs = load_head_inputs(spec.head, labels, scores, embeddings)
    taught_part(inputs, spec.head.dataset, spec.part).save(job.output)
