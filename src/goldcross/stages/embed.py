"""Embed each image with a labeler's model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.fingerprints import fingerprint
from goldcross.base.process import no_collecting
from goldcross.data.dataset import Dataset
from goldcross.data.settings import Layout
from goldcross.jobs.demand import embedding_demand
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.download import plan_source
from goldcross.stages.fetch_labeler import plan_labeler_weights
from goldcross.stages.labels import data_fingerprints, plan_labels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.labelers import StudyLabeler


VERSION = 1
_BYTES_PER_IMAGE = 4 * 768


@dataclass(frozen=True)
class Spec:
    model: str
    pictures: str  # A fingerprint of the image files.
    layout: Layout | None


@once
def plan_embeddings(planner: Planner, labeler: StudyLabeler) -> Output | None:
    """A score file has none. An ensemble has those of its first member that has any."""
    if not labeler.model:
        return next(filter(None, (plan_embeddings(planner, own) for own in labeler.members)), None)
    data = labeler.data
    weights, model = plan_labeler_weights(planner, labeler)
    inputs = {"source": plan_source(planner, data), "labels": plan_labels(planner, data)}
    return planner.add(
        f"{encoder_fingerprint(planner, labeler)}/#",
        Spec(model, data_fingerprints(planner, data).pictures, data.layout),
        {**inputs, "weights": weights},
        by_content=True,
        size=data.count * _BYTES_PER_IMAGE,
        demand=embedding_demand(data.count),
    )


def encoder_fingerprint(planner: Planner, labeler: StudyLabeler) -> str:
    """All that decides an image's embedding. Outputs that share it share a folder, and vectors."""
    _, model = plan_labeler_weights(planner, labeler)
    scales = labeler.data.intensity_scales
    return fingerprint(model, planner.code["embed"], *([] if scales is None else [scales]))


def run(job: Job, spec: Spec, *, source: Path | list[Path], labels: Path, weights: Path) -> None:
    from goldcross.data.sources import Source

    with no_collecting():
        from goldcross.encoders.embed import write_embeddings

    write_embeddings(
        weights,
        Source(source, job.config.resources_folder, spec.layout),
        Dataset.load(labels),
        job.output,
        threads=job.threads,
        gpu_mb=job.gpu_mb,
        checkpoint_minutes=job.config.checkpoint_minutes,
    )
