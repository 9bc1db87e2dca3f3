"""Try a student on one batch, so that an unfit one fails before the long work and not after it."""

import tempfile
from pathlib import Path

import numpy as np
import torch

from goldcross.base.causes import cause
from goldcross.base.errors import StudyError
from goldcross.base.files import Location
from goldcross.base.hardware import Hardware, claim_hardware
from goldcross.model.card import ModelCard
from goldcross.training.checkpoints import save_student
from goldcross.training.students import Student, weights_repo

_BATCH = 4
_CARD = ModelCard(
    classes=["a", "b", "c"],
    task="multi-class",
    scale=0.5,
    shifts=[0, 0.5, -1],
    intensity_scales={},
    readme="",
    summary="",
)


def try_student(name: str, weights: Location | None, *, side: int, size: int | None) -> None:
    """Take the student's features at `side`. With a `size`, also train at that size and export."""
    hardware = claim_hardware(1, device="cpu")
    weights_repo(name)  # This refuses a name that timm lacks.
    torch.manual_seed(0)
    try:
        with torch.no_grad(), hardware.autocast():
            Student(name, side, 0, weights).eval()(_random_images(side))
        if size:
            _train_and_export(name, size, weights, hardware)
    except StudyError:
        raise
    except Exception as error:  # Each architecture fails in its own way.
        raise StudyError(
            f"The student '{name}' fails on a trial batch ({cause(error)}). Choose another."
        ) from error


def _train_and_export(name: str, size: int, weights: Location | None, hardware: Hardware) -> None:
    from goldcross.training.export import export_model  # `decide` and `audit` need no ONNX.

    student = Student(name, size, len(_CARD.classes), weights).train()
    images = _random_images(size)
    with hardware.autocast():
        logits = student(images)
    logits.sum().backward()
    with tempfile.TemporaryDirectory() as folder:
        save_student(student, saved := Path(folder, "student.safetensors"), steps=0)
        del student, logits
        export_model(name, saved, _CARD, np.asarray(images), Path(folder, "model"))


def _random_images(side: int) -> torch.Tensor:
    return torch.randint(256, (_BATCH, side, side, 3), dtype=torch.uint8)
