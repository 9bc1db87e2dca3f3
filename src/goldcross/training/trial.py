"""Try a student on one batch, so that it fails before the long work and not after it."""

import tempfile
from pathlib import Path

import numpy as np
import torch

from goldcross.base.causes import cause
from goldcross.base.errors import StudyError
from goldcross.base.files import Location, Settings, write_text
from goldcross.base.hardware import Hardware, claim_hardware
from goldcross.training.checkpoints import save_student
from goldcross.training.students import Student, weights_repo

_BATCH = 4
_CARD: Settings = {"classes": ["a", "b", "c"], "task": "multi-class", "card.md": ""}
_CARD |= {"scale": 0.5, "shifts": [0, 0.5, -1]}


def try_student(spec: Settings, weights: Location | None, output: Location) -> None:
    """Take features at `side`. With a `size`, also train at that size and export."""
    name, hardware = spec["student"], claim_hardware(1, device="cpu")
    weights_repo(name)  # Refuses a name that timm lacks.
    torch.manual_seed(0)
    try:
        with torch.no_grad(), hardware.autocast():
            Student(name, spec["side"], 0, weights).eval()(_noise(spec["side"]))
        if spec["size"]:
            _train_and_export(name, spec["size"], weights, hardware)
    except StudyError:
        raise
    except Exception as error:  # Each architecture fails in its own way.
        raise StudyError(
            f"The student '{name}' fails on a trial batch ({cause(error)}). Choose another."
        ) from error
    write_text(output, f"{name} works.\n")


def _train_and_export(name: str, size: int, weights: Location | None, hardware: Hardware) -> None:
    from goldcross.training.export import export_model  # `decide` and `audit` need no ONNX.

    student, images = Student(name, size, len(_CARD["classes"]), weights).train(), _noise(size)
    with hardware.autocast():
        logits = student(images)
    logits.sum().backward()
    with tempfile.TemporaryDirectory() as folder:
        save_student(student, saved := Path(folder, "student.safetensors"), steps=0)
        del student, logits
        export_model(name, saved, _CARD, np.asarray(images), Path(folder, "model"))


def _noise(side: int) -> torch.Tensor:
    return torch.randint(256, (_BATCH, side, side, 3), dtype=torch.uint8)
