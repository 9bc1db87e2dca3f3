"""A student's frozen features, which linear heads are fitted on."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from goldcross.base.files import Location
from goldcross.base.hardware import Hardware
from goldcross.base.logs import progress
from goldcross.training.batches import Images
from goldcross.training.loop import evaluation_batch_size, predict
from goldcross.training.students import Student, weights_repo


class _ResizedImages(Images):
    def __init__(
        self,
        pixels: np.ndarray,
        rows: np.ndarray,
        device: torch.device,
        side: int,
        resolution: int | None,
        *,
        grey: bool,
    ) -> None:
        super().__init__(pixels, rows, device)
        self.size, self._resolution, self._grey = side, resolution, grey

    def __getitem__(self, index: Tensor) -> Tensor:
        images = super().__getitem__(index).permute(0, 3, 1, 2).float()
        if self._grey:
            images = images.mean(dim=1, keepdim=True).expand_as(images)
        if self._resolution:
            images = torch.nn.functional.interpolate(images, self._resolution, mode="area")
        resized: Tensor = torch.nn.functional.interpolate(images, self.size, mode="bilinear")
        return resized.permute(0, 2, 3, 1)


def student_features(
    name: str,
    weights: Location | None,
    pixels: np.ndarray,
    wanted: np.ndarray,
    side: int,
    hardware: Hardware,
    *,
    resolution: int | None = None,
    grey: bool = False,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the `wanted` rows a batch at a time, with what the student's classifier would read.

    `pixels` is uint8 of shape (rows, size, size, 3), and is resized to `side` first. Before that,
    the images may lose their colour, and be reduced to the side `resolution`.
    """
    weights_repo(name)  # This refuses a name that timm lacks.
    torch.manual_seed(0)
    student = Student(name, side, 0, weights).to(hardware.device)
    size = evaluation_batch_size(side, hardware)
    batches = np.split(wanted, range(size, len(wanted), size))
    for rows in progress(batches, len(batches), "Embedding, batch"):
        images = _ResizedImages(pixels, rows, hardware.device, side, resolution, grey=grey)
        yield rows, predict(student, images, hardware)
