"""Embed each image with a labeler's model, or with an encoder."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.catalog import pinned
from goldcross.base.files import write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.process import no_collecting
from goldcross.base.records import optional, plain
from goldcross.data.dataset import Dataset
from goldcross.data.depth import Scales
from goldcross.data.settings import Layout
from goldcross.encoders.cache import EVERY_IMAGE, VectorCache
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
_BYTES_PER_IMAGE = 2 * 4 * 768  # Once in a shard, and once in the output.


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
    gmacs = pinned(network.model.repo).gmacs if isinstance(network.model, HubModel) else 0
    output = _plan(planner, data, weights, model, network.settings, gmacs)
    if trial := plan_encoder_trial(planner, network):
        planner.wait_for(output, trial=trial)
    return output


def _plan(
    planner: Planner,
    data: StudyData,
    weights: Input,
    model: str,
    encoder: EncoderSettings | None,
    gmacs: float = 0,
) -> Output:
    inputs = {"source": plan_source(planner, data), "labels": plan_labels(planner, data)}
    output = planner.add(
        f"{cache_folder(planner, model, data.intensity_scales, encoder)}/#",
        Spec(model, data_fingerprints(planner, data).pictures, data.layout, encoder),
        {**inputs, "weights": weights},
        by_content=True,
        size=data.count * _BYTES_PER_IMAGE,
    )
    if not planner[output].demand:
        path, new = output_path(planner.config.resources_folder, output), data.count
        if data.dataset and not path.exists():
            new = int(VectorCache(path.parent).lacks(data.dataset.digest).sum())
        # Each shard would unpack its own copy, and together they could fill the disk.
        demand = embedding_demand(data.count, new, gmacs)
        planner[output].demand = replace(demand, divisible=not data.must_be_unpacked)
    return output


def output_path(resources: Path, output: Output) -> Path:
    return resources / "embeddings" / f"{output.key}.npz"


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
    """Write a unit vector for each distinct image, in the order of `dataset.row`."""
    digests = fill_cache(job, spec, source, labels, weights)
    write_arrays(job.output, digests=digests, vectors=VectorCache(job.output.parent).read(digests))


def fill_cache(
    job: Job,
    spec: Spec,
    source: Path | list[Path],
    labels: Path,
    weights: Path,
    share: slice = EVERY_IMAGE,
) -> np.ndarray:
    """Fill the cache in the folder of the job's output. Return the digest of each row."""
    from goldcross.data.sources import Source

    files, dataset = Source(source, job.config.resources_folder, spec.layout), Dataset.load(labels)

    def embed(rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        with no_collecting():
            from goldcross.encoders.embed import embed_rows

        return embed_rows(weights, spec.encoder, files, dataset, rows, job.hardware())

    digests = np.unique(dataset.digest)
    VectorCache(job.output.parent).fill(digests, embed, job.config.checkpoint_minutes, share)
    return digests
