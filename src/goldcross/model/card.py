"""All that the export of a model needs beside its weights."""

from dataclasses import dataclass, field

from goldcross.data.depth import Scales

# The card is written before the ONNX files exist, so the export puts their speeds in these places.
HEAD_SPEED, STUDENT_SPEED = "<speed of the head>", "<speed of the student>"
PLOT_FILE = "roc-calibration.png"


@dataclass(frozen=True)
class ModelCard:
    classes: list[str]
    task: str
    # A student's calibration. Its exported logits are `scale` times its own, plus `shifts`.
    scale: float
    shifts: list[float]
    intensity_scales: Scales
    readme: str  # The card as Markdown.
    summary: str  # What `fit` prints.
    # These three go into preprocessing.json, and `exported.Preprocessing` explains them.
    sensitivity: float | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
    class_of_label: dict[str, str] = field(default_factory=dict)
