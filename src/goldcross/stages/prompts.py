"""Embed a labeler's prompts, as a zero-shot classifier."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_arrays
from goldcross.base.process import no_collecting
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.fetch_labeler import plan_labeler_weights

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.labelers import StudyLabeler


VERSION = 1


@dataclass(frozen=True)
class Spec:
    model: str
    templates: list[str]
    prompts: dict[str, list[str]]
    negative_prompts: dict[str, list[str]]


@once
def plan_prompts(planner: Planner, labeler: StudyLabeler) -> Output:
    weights, model = plan_labeler_weights(planner, labeler)
    entry = labeler.entry
    spec = Spec(model, entry.templates, entry.prompts, entry.negative_prompts)
    return planner.add("#", spec, {"weights": weights}, by_content=True)


def run(job: Job, spec: Spec, *, weights: Path) -> None:
    with no_collecting():
        from goldcross.base.hardware import claim_hardware
        from goldcross.encoders.prompts import text_vectors
        from goldcross.encoders.vlm import load_model, try_model

    claim_hardware(job.threads, device="cpu")
    model = load_model(weights)
    try_model(model, weights)  # The long jobs wait for this one, so an unfit model stops them.
    # In a multi-label task, each finding is scored against a text that denies it.
    denials = [
        spec.negative_prompts.get(answer) or [f"no {text}" for text in texts]
        for answer, texts in spec.prompts.items()
    ]
    write_arrays(
        job.output,
        answers=list(spec.prompts),
        positive=text_vectors(model, spec.templates, list(spec.prompts.values())),
        negative=text_vectors(model, spec.templates, denials),
    )
