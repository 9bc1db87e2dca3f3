"""Fit the head to one data set's gold labels, and score it. `decide` and `fit` both read this."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import read_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.records import plain
from goldcross.data.dataset import Dataset
from goldcross.jobs.demand import Demand, head_demand
from goldcross.jobs.graph import Input, Output
from goldcross.jobs.stage import Job, once
from goldcross.labeling.rule import LabelRule
from goldcross.stages._case import plan_grouped_labels, plan_users_labelers
from goldcross.stages._encoders import plan_encoders
from goldcross.stages.score import plan_scores, scorer_fingerprint

if TYPE_CHECKING:
    from goldcross.decision.head import HeadInputs
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1


@dataclass(frozen=True)
class HeadSpec:
    dataset: str
    labelers: list[tuple[str, LabelRule]]
    keep_test: bool


@dataclass(frozen=True)
class Spec:
    head: HeadSpec


def plan_head_inputs(planner: Planner, data: StudyData) -> tuple[HeadSpec, dict[str, Input]]:
    """The spec and the inputs that `load_head_inputs` reads."""
    spec, inputs = plan_head_sources(planner, data)
    return spec, {"labels": plan_grouped_labels(planner, data), **inputs}


def plan_head_sources(planner: Planner, data: StudyData) -> tuple[HeadSpec, dict[str, Input]]:
    """The spec and the inputs that `read_head_inputs` reads beside the data set."""
    labelers = plan_users_labelers(planner, data)
    spec = HeadSpec(
        data.name, [(own.name, own.rule) for own in labelers], bool(data.entry.split.test)
    )
    return spec, {
        "scores": [plan_scores(planner, labeler) for labeler in labelers],
        "embeddings": [encoder.vectors for encoder in plan_encoders(planner, data)],
    }


@once
def head_fingerprint(planner: Planner, data: StudyData) -> str:
    """What decides the pool's embeddings and priors. No gold label changes it."""
    labelers = plan_users_labelers(planner, data)
    scorers = [(scorer_fingerprint(planner, own), plain(own.rule)) for own in labelers]
    return fingerprint(scorers, [own.fingerprint for own in plan_encoders(planner, data)])


def demand_of(data: StudyData) -> Demand:
    return head_demand(data.count, int(data.dataset.labelled.sum()) if data.dataset else data.count)


@once
def plan_head(planner: Planner, data: StudyData) -> Output:
    spec, inputs = plan_head_inputs(planner, data)
    return planner.add(f"{data.name}-#", Spec(spec), inputs, demand=demand_of(data))


def load_head_inputs(
    spec: HeadSpec, labels: Path, scores: list[Path], embeddings: list[Path]
) -> HeadInputs:
    from goldcross.decision.case import require_two_classes

    dataset = Dataset.load(labels).pooled(keep_test=spec.keep_test)
    require_two_classes(dataset, spec.dataset)
    return read_head_inputs(spec, dataset, scores, embeddings)


def read_head_inputs(
    spec: HeadSpec, dataset: Dataset, scores: list[Path], embeddings: list[Path]
) -> HeadInputs:
    from goldcross.decision.case import require_scores
    from goldcross.decision.head import HeadInputs
    from goldcross.labeling.labeler import Labeler

    priors = []
    for (name, rule), path in zip(spec.labelers, scores, strict=True):
        labeler = Labeler(dataset, rule, read_arrays(path)["scores"])
        require_scores(name, labeler.scores, dataset)
        priors.append(labeler.task_scores(np.empty(0, int)))
    vectors = [read_arrays(path)["vectors"][dataset.row] for path in embeddings]
    return HeadInputs(dataset, priors, np.hstack(vectors), [own.shape[1] for own in vectors])


def run(job: Job, spec: Spec, *, labels: Path, scores: list[Path], embeddings: list[Path]) -> None:
    from goldcross.decision.head import head_result

    head_result(load_head_inputs(spec.head, labels, scores, embeddings)).save(job.output)
