"""Fetch a labeler's or an encoder's model from the Hugging Face Hub."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.catalog import pinned
from goldcross.jobs.graph import Graph, Input
from goldcross.jobs.stage import Job

if TYPE_CHECKING:
    from goldcross.study.labelers import HubModel, LocalModel, StudyLabeler


DEPENDS_ON_CODE = False


@dataclass(frozen=True)
class Spec:
    repo: str
    revision: str | None


def plan_labeler_weights(planner: Graph, labeler: StudyLabeler) -> tuple[Input, str]:
    assert labeler.model is not None
    return plan_weights(planner, labeler.model)


def plan_weights(planner: Graph, model: HubModel | LocalModel) -> tuple[Input, str]:
    """The model's folder as an input, and a name that changes with its content."""
    from goldcross.study.labelers import LocalModel

    if isinstance(model, LocalModel):
        return str(model.folder), model.fingerprint
    key, size = f"{Path(model.repo).name}-#", pinned(model.repo).megabytes * 10**6
    weights = planner.add(key, Spec(model.repo, model.revision), size=size)
    return weights, weights.key


def run(job: Job, spec: Spec) -> None:
    from goldcross.encoders.weights import fetch_labeler

    fetch_labeler(spec.repo, spec.revision, job.output)
