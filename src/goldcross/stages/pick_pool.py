"""Gather what `goldcross label` and `goldcross next` pick from.

No gold label changes it. So after its first run, those commands start without the workflow.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import atomic, map_array, read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages.features import plan_features
from goldcross.stages.head import (
    HeadSpec,
    demand_of,
    head_fingerprint,
    plan_head_sources,
    read_head_inputs,
)
from goldcross.stages.labels import plan_labels

if TYPE_CHECKING:
    from goldcross.decision.head import HeadInputs
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


@dataclass(frozen=True)
class Spec:
    head: HeadSpec
    sources: str  # A fingerprint of the images, and of what decides their embeddings and scores.


def plan_pick_pool(planner: Planner, data: StudyData) -> Output:
    assert data.dataset
    head, inputs = plan_head_sources(planner, data)
    features = plan_features(planner, data, planner.study.student_for(data.name))
    sources = fingerprint(
        data.dataset.digest, data.dataset.classes, head_fingerprint(planner, data), features.key
    )
    inputs |= {"labels": plan_labels(planner, data), "features": features}
    spec = Spec(head, sources)
    return planner.add(f"{data.name}-#", spec, inputs, by_content=True, demand=demand_of(data))


def load_pick_pool(folder: Path, dataset: Dataset) -> tuple[HeadInputs, np.ndarray]:
    """The head's inputs, and the student's features by `dataset.row`. Both stay on the disk."""
    from goldcross.decision.head import HeadInputs

    small = read_arrays(folder / "priors.npz")
    embeddings, features = (map_array(folder / f"{own}.npy") for own in ("embeddings", "features"))
    return HeadInputs(
        dataset, list(small["priors"]), embeddings, small["widths"].tolist()
    ), features


def run(
    job: Job,
    spec: Spec,
    *,
    labels: Path,
    scores: list[Path],
    embeddings: list[Path],
    features: Path,
) -> None:
    dataset = Dataset.load(labels).pooled(keep_test=spec.head.keep_test)
    inputs = read_head_inputs(spec.head, dataset, scores, embeddings)
    with atomic(job.output) as folder:
        write_arrays(folder / "priors.npz", priors=inputs.priors, widths=inputs.widths)
        np.save(folder / "embeddings.npy", inputs.embeddings)
        np.save(folder / "features.npy", read_arrays(features)["vectors"])
