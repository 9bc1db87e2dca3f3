"""Try an encoder that is not in the catalog on one batch, before any long job starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_text
from goldcross.base.process import no_collecting
from goldcross.encoders.settings import EncoderSettings
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages.fetch_labeler import plan_weights

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.encoders import Network


@dataclass(frozen=True)
class Spec:
    model: str
    encoder: EncoderSettings


def plan_encoder_trial(planner: Planner, network: Network) -> Output | None:
    if network.is_in_catalog:
        return None
    weights, model = plan_weights(planner, network.model)
    return planner.add("#", Spec(model, network.settings), {"weights": weights}, by_content=True)


def run(job: Job, spec: Spec, *, weights: Path) -> None:
    with no_collecting():
        from goldcross.base.hardware import claim_hardware
        from goldcross.encoders.encoder import load_encoder, try_encoder

    claim_hardware(job.threads, device="cpu")
    try_encoder(load_encoder(weights, spec.encoder), weights)
    write_text(job.output, "The encoder works.\n")
