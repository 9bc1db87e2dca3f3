"""A model that `fit` has exported, run by ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime

from goldcross.errors import StudyError, listing
from goldcross.files import intact, read_json

FORMAT = 1
SETTINGS_FILE, ONNX_FILE = "preprocessing.json", "model.onnx"


class ExportedModel:
    def __init__(self, folder: Path) -> None:
        found = [*folder.glob(SETTINGS_FILE)] or sorted(folder.glob(f"*/{SETTINGS_FILE}"))
        if len(found) != 1 or not found[0].with_name(ONNX_FILE).exists():
            choices = listing(path.parent for path in found) or "results/STUDY/model/DATASET"
            raise StudyError(
                f"{folder}: holds no {SETTINGS_FILE} and {ONNX_FILE}. Give a folder that "
                f"`goldcross fit` wrote, such as {choices}."
            )
        self.settings = read_json(found[0])
        if self.settings.get("format") != FORMAT:
            raise StudyError(f"{found[0]}: is of a later goldcross. Upgrade to use it.")
        with intact(path := found[0].with_name(ONNX_FILE)):
            self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def probabilities(self, pixels: np.ndarray) -> np.ndarray:
        """(images, classes), from uint8 of shape (images, size, size, 3)."""
        normalised = (pixels / 255 - self.settings["mean"]) / self.settings["std"]
        batch = normalised.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        return self._session.run(None, {"pixels": batch})[0]

    def label(self, probabilities: np.ndarray) -> str:
        classes = np.array(self.settings["classes"])
        if self.settings["task"] == "multi-label":
            return "|".join(classes[probabilities > 0.5])
        return str(classes[probabilities.argmax()])
