"""Show on simulated data what label noise does, and when wrong labels can be found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldcross.base.records import plain
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Settings:
    draws: int
    seed: int
    slope: float
    flips: list[tuple[float, float]]
    slopes: list[float]
    planted: float


@dataclass(frozen=True)
class Spec:
    study: str
    settings: Settings


def plan_testbed(planner: Planner) -> Output:
    assert planner.study.testbed is not None
    settings = Settings(**planner.study.testbed.model_dump())
    return planner.add("", Spec(planner.results.name, settings))


def run(job: Job, spec: Spec) -> None:
    from goldcross.audit.testbed import run_testbed
    from goldcross.report.testbed import write_testbed

    settings = plain(spec.settings)
    write_testbed(spec.study, settings, run_testbed(**settings), job.output.parent)
