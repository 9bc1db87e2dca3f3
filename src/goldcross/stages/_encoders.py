"""Plan the encoders that a data set's head is fitted on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldcross.base.catalog import UNKNOWN_LICENCE
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import once
from goldcross.stages.embed import plan_encoder_embeddings
from goldcross.stages.encoder_onnx import plan_encoder_onnx
from goldcross.stages.read_embeddings import plan_given_embeddings

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


@dataclass(frozen=True)
class PlannedEncoder:
    name: str
    description: str  # It names no path, since model cards show it.
    licence: str
    vectors: Output  # An .npz file, whose array `vectors` has a row for each `dataset.row`.
    onnx: Output | None  # Embeddings that were computed elsewhere have none.
    fingerprint: str  # Of the vectors. Unlike their job's key, no gold label changes it.


@once
def plan_encoders(planner: Planner, data: StudyData) -> list[PlannedEncoder]:
    """The data set's encoders in their order. Their jobs run only if another job reads them."""
    from goldcross.study.encoders import EmbeddingFile, study_encoders

    names = planner.study.decision.labeler or data.entry.default_labelers
    for name in names:
        planner.file.require_known(("decision", "labeler"), name, data.entry.labelers)
    labelers = (planner.labeler(data, name) for name in data.entry.with_members(names))
    planned = []
    for own in study_encoders(planner.file, data.name, labelers, planner.config.resources_folder):
        if isinstance(own, EmbeddingFile):
            description = f"embeddings computed elsewhere ({own.path.stem})"
            vectors = plan_given_embeddings(planner, data, own)
            about = own.path.stem, description, UNKNOWN_LICENCE
            planned += [PlannedEncoder(*about, vectors, None, own.checksum)]
        else:
            vectors = plan_encoder_embeddings(planner, data, own)
            onnx = plan_encoder_onnx(planner, own)
            about = own.name, own.description, own.licence
            planned += [PlannedEncoder(*about, vectors, onnx, vectors.key)]
    return planned
