"""A model that `fit` has exported, run by ONNX Runtime."""

import time
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
import onnxruntime

from goldcross.base.errors import StudyError, listing
from goldcross.base.files import intact, read_json, write_json
from goldcross.base.records import plain
from goldcross.data.decode import squared
from goldcross.data.depth import DeepImage, Scales, other_units
from goldcross.data.pictures import read_picture, shown
from goldcross.data.sources import Content
from goldcross.model import format_1
from goldcross.model.card import ModelCard

FORMAT = 3
SETTINGS_FILE, ONNX_FILE = "preprocessing.json", "model.onnx"
_TIMED_BATCH = 4


@dataclass(frozen=True)
class Preprocessing:
    """The content of preprocessing.json."""

    format: int
    classes: list[str]
    task: str
    size: int | None  # None if the model takes no pixels, but only embeddings.
    mean: list[float]
    std: list[float]
    # The earliest models lack the next two keys.
    jpeg_side: int | None = None  # Decoding may reduce a JPEG to this side. None: not at all.
    intensity_scales: Scales = field(default_factory=dict)
    # The rest came with format 3.
    sensitivity: float | None = None  # The one that the thresholds were chosen to reach.
    # By class: a probability of at least this is positive. A class with too few labels has none.
    thresholds: dict[str, float] = field(default_factory=dict)
    class_of_label: dict[str, str] = field(default_factory=dict)  # The study file's `classes`.
    unusual_above: float | None = None  # An image with a larger `novelty` is unlike the pool.
    # The width of each set of embeddings that was computed elsewhere, in the study's order.
    embedding_widths: list[int] = field(default_factory=list)

    @classmethod
    def of(
        cls, card: ModelCard, size: int | None, mean: list[float], std: list[float]
    ) -> Preprocessing:
        """The settings of a new model."""
        return cls(
            FORMAT,
            card.classes,
            card.task,
            size,
            mean,
            std,
            intensity_scales=card.intensity_scales,
            sensitivity=card.sensitivity,
            thresholds=card.thresholds,
            class_of_label=card.class_of_label,
        )

    @classmethod
    def load(cls, path: Path) -> Preprocessing:
        stored = read_json(path)
        with intact(path):
            if stored.get("format") not in range(1, FORMAT + 1):
                raise StudyError(f"{path}: is of a later goldcross. Upgrade to use it.")
            return cls(**{own.name: stored[own.name] for own in fields(cls) if own.name in stored})

    def save(self, folder: Path) -> None:
        write_json(folder / SETTINGS_FILE, plain(self))


class ExportedModel:
    def __init__(self, folder: Path) -> None:
        found = [*folder.glob(SETTINGS_FILE)] or sorted(folder.glob(f"*/{SETTINGS_FILE}"))
        if len(found) != 1 or not found[0].with_name(ONNX_FILE).exists():
            choices = listing(path.parent for path in found) or "results/STUDY/model/DATASET"
            raise StudyError(
                f"{folder}: holds no {SETTINGS_FILE} and {ONNX_FILE}. Give a folder that "
                f"`goldcross fit` wrote, such as {choices}."
            )
        self.name = found[0].resolve().parent.name
        self.settings = Preprocessing.load(found[0])
        with intact(path := found[0].with_name(ONNX_FILE)):
            self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def prepare(self, content: Content) -> np.ndarray:
        """Decode an image as the training images were, to uint8 of shape (size, size, 3)."""
        size, side = self.settings.size, self.settings.jpeg_side
        assert size, "This model takes no pixels."
        if self.settings.format == 1:
            return squared(format_1.decode(content, side), size)
        picture, scales = read_picture(content, side), self.settings.intensity_scales
        if isinstance(picture, DeepImage) and picture.kind in scales:
            black, white = scales[picture.kind]
            if np.mean(picture.values > 2 * white - black) > 0.5:
                raise StudyError(other_units(picture, scales))
        return squared(shown(picture, scales), size)

    def outputs(
        self, pixels: np.ndarray | None, embeddings: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """`probabilities`, of shape (images, classes), and for a head also `novelty`, (images,).

        `pixels` is uint8 of shape (images, size, size, 3). `embeddings` is (images, dimensions),
        for the encoders that were computed elsewhere. Each is None if the model does not take it.
        """
        inputs = {}
        if pixels is not None:
            # In float32 and in place. Otherwise this takes longer than a small network does.
            values = inputs["pixels"] = pixels.transpose(0, 3, 1, 2).astype(np.float32, order="C")
            values /= 255
            values -= np.float32(self.settings.mean).reshape(-1, 1, 1)
            values /= np.float32(self.settings.std).reshape(-1, 1, 1)
        if embeddings is not None:
            inputs["embeddings"] = embeddings.astype(np.float32, order="C")
        names = [output.name for output in self._session.get_outputs()]
        return dict(zip(names, self._session.run(names, inputs), strict=True))

    def probabilities(self, pixels: np.ndarray) -> np.ndarray:
        """Map uint8 of shape (images, size, size, 3) to probabilities, (images, classes)."""
        return self.outputs(pixels)["probabilities"]

    def images_per_second(self) -> float:
        """Time the model on blank images, for about a second. Decoding is not included."""
        size, width = self.settings.size, sum(self.settings.embedding_widths)
        pixels = np.zeros((_TIMED_BATCH, size, size, 3), np.uint8) if size else None
        embeddings = np.ones((_TIMED_BATCH, width)) if width else None
        seconds: list[float] = []
        while len(seconds) < 2 or (sum(seconds) < 1 and len(seconds) < 20):
            start = time.perf_counter()
            self.outputs(pixels, embeddings)
            seconds.append(time.perf_counter() - start)
        return _TIMED_BATCH / min(seconds)

    def label(self, probabilities: np.ndarray) -> str:
        """The likeliest class. For a multi-label task, all classes over 0.5, joined by `|`."""
        classes = np.array(self.settings.classes)
        if self.settings.task == "multi-label":
            return "|".join(classes[probabilities > 0.5])
        return str(classes[probabilities.argmax()])
