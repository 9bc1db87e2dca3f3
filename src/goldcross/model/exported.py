"""A model that `fit` has exported, run by ONNX Runtime."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import onnxruntime

from goldcross.base.errors import StudyError, listing
from goldcross.base.files import intact, read_json
from goldcross.data.decode import squared
from goldcross.data.depth import DeepImage, Scales, other_units
from goldcross.data.pictures import read_picture, shown
from goldcross.data.sources import Content
from goldcross.model import format_1

FORMAT = 2
SETTINGS_FILE, ONNX_FILE = "preprocessing.json", "model.onnx"


@dataclass(frozen=True)
class Preprocessing:
    """The content of preprocessing.json."""

    format: int
    classes: list[str]
    task: str
    size: int
    jpeg_side: int | None  # JPEGs are decoded at a reduced size, down to this side. None: in full.
    mean: list[float]
    std: list[float]
    intensity_scales: Scales

    @classmethod
    def load(cls, path: Path) -> Preprocessing:
        # Models of format 1 have no scales, and the earliest of them have no `jpeg_side`.
        stored = {"jpeg_side": None, "intensity_scales": {}} | read_json(path)
        if stored.get("format") not in (1, FORMAT):
            raise StudyError(f"{path}: is of a later goldcross. Upgrade to use it.")
        with intact(path):
            return cls(*(stored[own.name] for own in fields(cls)))


class ExportedModel:
    def __init__(self, folder: Path) -> None:
        found = [*folder.glob(SETTINGS_FILE)] or sorted(folder.glob(f"*/{SETTINGS_FILE}"))
        if len(found) != 1 or not found[0].with_name(ONNX_FILE).exists():
            choices = listing(path.parent for path in found) or "results/STUDY/model/DATASET"
            raise StudyError(
                f"{folder}: holds no {SETTINGS_FILE} and {ONNX_FILE}. Give a folder that "
                f"`goldcross fit` wrote, such as {choices}."
            )
        self.settings = Preprocessing.load(found[0])
        with intact(path := found[0].with_name(ONNX_FILE)):
            self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def prepare(self, content: Content) -> np.ndarray:
        """Decode an image as the training images were, to uint8 of shape (size, size, 3)."""
        side = self.settings.jpeg_side
        if self.settings.format == 1:
            return squared(format_1.decode(content, side), self.settings.size)
        picture, scales = read_picture(content, side), self.settings.intensity_scales
        if isinstance(picture, DeepImage) and picture.kind in scales:
            black, white = scales[picture.kind]
            if np.mean(picture.values > 2 * white - black) > 0.5:
                raise StudyError(other_units(picture, scales))
        return squared(shown(picture, scales), self.settings.size)

    def probabilities(self, pixels: np.ndarray) -> np.ndarray:
        """Map uint8 of shape (images, size, size, 3) to probabilities, (images, classes)."""
        normalised = (pixels / 255 - self.settings.mean) / self.settings.std
        batch = normalised.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        return self._session.run(None, {"pixels": batch})[0]

    def label(self, probabilities: np.ndarray) -> str:
        """The likeliest class. For a multi-label task, all classes over 0.5, joined by `|`."""
        classes = np.array(self.settings.classes)
        if self.settings.task == "multi-label":
            return "|".join(classes[probabilities > 0.5])
        return str(classes[probabilities.argmax()])
