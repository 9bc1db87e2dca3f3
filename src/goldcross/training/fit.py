"""Train one part's student, and predict its held-out images."""

import math
from pathlib import Path

import numpy as np

from goldcross.base.files import Location, Settings, atomic, map_array, write_arrays
from goldcross.base.hardware import claim_hardware
from goldcross.core.training_sets import images_of, without
from goldcross.data.dataset import Dataset
from goldcross.training.checkpoints import Checkpoints, save_student
from goldcross.training.loop import predict
from goldcross.training.parts import FINAL, Part
from goldcross.training.trainer import Trainer


def learn_part(
    spec: Settings,
    inputs: Settings,
    output: Location,
    *,
    first_stages: Path,
    threads: int = 1,
    gpu_mb: int = 0,
    cuda: str = "eager",
    checkpoint_minutes: float = math.inf,
) -> None:
    """Write a folder with the logits, and for the final part, the student."""
    part, dataset = Part.load(inputs["part"]), Dataset.load(inputs["labels"])
    hardware, final = claim_hardware(threads, gpu_mb=gpu_mb, cuda=cuda), spec["number"] == FINAL
    checkpoint = Path(f"{output}-checkpoint.safetensors")
    title = f"{spec['dataset']}, " + ("the model" if final else f"fold {spec['number'] + 1}")
    course = Trainer(
        spec,
        dataset,
        map_array(inputs["pixels"]),
        hardware,
        Checkpoints(checkpoint, checkpoint_minutes),
        first_stages,
        title,
    )
    logits = np.empty((0, len(dataset.classes)))
    with atomic(output) as folder:
        if part.lessons:
            lessons = without(part.lessons, course.copies(images_of(part.lessons), part.held_out))
            student, steps = course.teach(spec["student"], inputs.get("weights"), 0, lessons)
            if len(part.held_out):
                logits = predict(student, course.images(part.held_out), hardware)
            if final:
                save_student(student, folder / "student.safetensors", steps)
        write_arrays(folder / "predictions.npz", logits=logits)
    for path in checkpoint.parent.glob(f"{checkpoint.stem}*"):
        path.unlink()
