"""All that the export of a model needs beside its weights."""

from dataclasses import dataclass

from goldcross.data.depth import Scales


@dataclass(frozen=True)
class ModelCard:
    classes: list[str]
    task: str
    # The calibration. The exported model's logits are `scale` times the student's, plus `shifts`.
    scale: float
    shifts: list[float]
    intensity_scales: Scales
    readme: str  # The card as Markdown.
    summary: str  # What `fit` prints.
