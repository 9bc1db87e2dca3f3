"""Export an encoder to ONNX, once for all the studies that use it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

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


def plan_encoder_onnx(planner: Planner, network: Network) -> Output:
    weights, model = plan_weights(planner, network.model)
    size = planner[weights].size if isinstance(weights, Output) else 0
    spec = Spec(model, network.settings)
    return planner.add("#", spec, {"weights": weights}, by_content=True, size=size)


def run(job: Job, spec: Spec, *, weights: Path) -> None:
    # The exporter makes millions of objects, and collecting them takes a large share of its time.
    with no_collecting():
        from goldcross.base.hardware import claim_hardware
        from goldcross.encoders.encoder import load_encoder
        from goldcross.encoders.export import export_encoder

        claim_hardware(job.threads, device="cpu")
        export_encoder(load_encoder(weights, spec.encoder), weights, job.output)
