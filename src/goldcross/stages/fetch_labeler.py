"""Fetch a labeler's model from the Hugging Face Hub."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.catalog import pinned
from goldcross.jobs.graph import Input
from goldcross.jobs.stage import Job, once

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.labelers import StudyLabeler


DEPENDS_ON_CODE = False


@dataclass(frozen=True)
class Spec:
    repo: str
    revision: str | None


@once
def plan_labeler_weights(planner: Planner, labeler: StudyLabeler) -> tuple[Input, str]:
    """The folder of the labeler's model as an input, and a name that changes with its content."""
    from goldcross.study.labelers import LocalModel

    model = labeler.model
    assert model is not None
    if isinstance(model, LocalModel):
        return str(model.folder), model.fingerprint
    key, size = f"{Path(model.repo).name}-#", pinned(model.repo).megabytes * 10**6
    weights = planner.add(key, Spec(model.repo, model.revision), size=size)
    return weights, weights.key


def run(job: Job, spec: Spec) -> None:
    from goldcross.encoders.weights import fetch_labeler

    fetch_labeler(spec.repo, spec.revision, job.output)
