"""A student's frozen features, for linear heads."""

import numpy as np
import torch
from torch import Tensor

from goldcross.base.files import Location, Settings, map_array, write_arrays
from goldcross.base.hardware import claim_hardware
from goldcross.training.batches import Images
from goldcross.training.loop import predict
from goldcross.training.students import Student, weights_repo


class Enlarged(Images):
    def __init__(self, pixels: np.ndarray, device: torch.device, side: int) -> None:
        super().__init__(pixels, np.arange(len(pixels)), device)
        self.size = side

    def __getitem__(self, index: Tensor) -> Tensor:
        images = super().__getitem__(index).permute(0, 3, 1, 2).float()
        resized = torch.nn.functional.interpolate(images, self.size, mode="bilinear")
        return resized.permute(0, 2, 3, 1)


def write_features(
    spec: Settings,
    output: Location,
    *,
    pixels: Location,
    weights: Location | None,
    threads: int,
    gpu_mb: int = 0,
) -> None:
    """Write what the student's head would read, for each row of the pixels."""
    weights_repo(spec["student"])  # Refuses a name that timm lacks.
    hardware = claim_hardware(threads, gpu_mb=gpu_mb)
    torch.manual_seed(0)
    student = Student(spec["student"], spec["side"], 0, weights).to(hardware.device)
    images = Enlarged(map_array(pixels), hardware.device, spec["side"])
    write_arrays(output, vectors=predict(student, images, hardware))
