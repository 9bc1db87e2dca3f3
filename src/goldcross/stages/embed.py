"""Embed each image with a labeler's model, or with an encoder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.catalog import pinned
from goldcross.base.fingerprints import fingerprint
from goldcross.base.process import no_collecting
from goldcross.base.records import optional, plain
from goldcross.data.dataset import Dataset
from goldcross.data.depth import Scales
from goldcross.data.settings import Layout
from goldcross.encoders.settings import EncoderSettings
from goldcross.jobs.demand import embedding_demand
from goldcross.jobs.graph import Graph, Input, Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.download import plan_source
from goldcross.stages.fetch_labeler import plan_labeler_weights, plan_weights
from goldcross.stages.labels import data_fingerprints, plan_labels
from goldcross.stages.try_encoder import plan_encoder_trial

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData
    from goldcross.study.encoders import Network
    from goldcross.study.labelers import StudyLabeler


VERSION = 1
_BYTES_PER_IMAGE = 4 * 768


@dataclass(frozen=True)
class Spec:
    model: str
    pictures: str  # A fingerprint of the image files.
    layout: Layout | None
    encoder: EncoderSettings | None = optional(None)  # None embeds as a labeler does.


@once
def plan_embeddings(planner: Planner, labeler: StudyLabeler) -> Output | None:
    """A score file has none. An ensemble has those of its first member that has any."""
    if not labeler.model:
        return next(filter(None, (plan_embeddings(planner, own) for own in labeler.members)), None)
    return _plan(planner, labeler.data, *plan_labeler_weights(planner, labeler), None)


def plan_encoder_embeddings(planner: Planner, data: StudyData, network: Network) -> Output:
    """If the model prepares images in the same way as a labeler, this is that labeler's job."""
    from goldcross.study.labelers import HubModel

    weights, model = plan_weights(planner, network.model)
    if network.embeds_as_labeler:
        return _plan(planner, data, weights, model, None)
    output = _plan(planner, data, weights, model, network.settings)
    if trial := plan_encoder_trial(planner, network):
        planner.wait_for(output, trial=trial)
    if isinstance(network.model, HubModel) and (gmacs := pinned(network.model.repo).gmacs):
        planner[output].demand = replace(embedding_demand(data.count), gmacs=data.count * gmacs)
    return output


def _plan(
    planner: Planner, data: StudyData, weights: Input, model: str, encoder: EncoderSettings | None
) -> Output:
    inputs = {"source": plan_source(planner, data), "labels": plan_labels(planner, data)}
    return planner.add(
        f"{cache_folder(planner, model, data.intensity_scales, encoder)}/#",
        Spec(model, data_fingerprints(planner, data).pictures, data.layout, encoder),
        {**inputs, "weights": weights},
        by_content=True,
        size=data.count * _BYTES_PER_IMAGE,
        demand=embedding_demand(data.count),
    )


def cache_folder(
    planner: Graph, model: str, scales: Scales | None, encoder: EncoderSettings | None
) -> str:
    """A fingerprint of all that decides an image's embedding. It names the output's folder."""
    given = [] if scales is None else [scales]
    return fingerprint(model, planner.code["embed"], *given, *([plain(encoder)] if encoder else []))


def encoder_fingerprint(planner: Planner, labeler: StudyLabeler) -> str:
    """All that decides the labeler's embedding of an image."""
    _, model = plan_labeler_weights(planner, labeler)
    return cache_folder(planner, model, labeler.data.intensity_scales, None)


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
        encoder=spec.encoder,
        gpu_mb=job.gpu_mb,
        checkpoint_minutes=job.config.checkpoint_minutes,
    )
