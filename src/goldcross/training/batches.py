"""Batches, gathered and augmented as tensors on the device."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor

_SHIFT_SHARE = 1 / 8
_SHARE_OF_FREE_GPU_MEMORY = 0.2
_ROWS_PER_COPY = 1024
_STEPS_PER_TRANSFER = 256


class Images:
    """Some rows of the memory-mapped pixels. They move to a GPU once, if they fit."""

    def __init__(self, pixels: np.ndarray, rows: np.ndarray, device: torch.device) -> None:
        self.size = pixels.shape[1]
        self._pixels, self._rows, self._device = pixels, rows, device
        self._resident = self._upload() if self._fits_on_gpu() else None

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Tensor) -> Tensor:
        """uint8 images of shape (len(index), size, size, 3), on the device."""
        if self._resident is not None:
            return self._resident[index]
        return torch.from_numpy(self._pixels[self._rows[index.cpu().numpy()]]).to(self._device)

    def _fits_on_gpu(self) -> bool:
        if self._device.type != "cuda":
            return False
        free, _ = torch.cuda.mem_get_info(self._device)
        return bool(len(self) * self._pixels[0].nbytes < _SHARE_OF_FREE_GPU_MEMORY * free)

    def _upload(self) -> Tensor:
        shape = (len(self), *self._pixels.shape[1:])
        resident = torch.empty(shape, dtype=torch.uint8, device=self._device)
        for start in range(0, len(self), _ROWS_PER_COPY):
            part = slice(start, start + _ROWS_PER_COPY)
            resident[part] = torch.from_numpy(self._pixels[self._rows[part]])
        return resident


def shuffled_batches(
    images: Images,
    batch_size: int,
    augment: list[str],
    seed: int,
    device: torch.device,
    skip: int = 0,
    parts: list[np.ndarray] | None = None,
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield batches without end, each as the images' positions and their augmented pixels.

    One shuffle follows directly on the last, so every batch is full. Each of `parts` holds
    positions among the images, and fills an equal share of a batch. The first `skip` batches are
    left out. Random numbers are drawn on the host, so all devices see the same batches.
    """
    rng = np.random.default_rng(seed)
    count = _STEPS_PER_TRANSFER * batch_size
    parts = parts or [np.arange(len(images))]
    orders, each = [np.empty(0, int) for _ in parts], count // len(parts)
    while True:
        for number, (order, part) in enumerate(zip(orders, parts, strict=True)):
            missing = range(len(order), each, len(part))
            orders[number] = np.concatenate([order, *(rng.permutation(part) for _ in missing)])
        interleaved = np.column_stack([order[:each] for order in orders]).ravel()
        drawn = [interleaved, *_draw_augmentations(count, images.size, augment, rng)]
        orders = [order[each:] for order in orders]
        batches = [torch.from_numpy(array).to(device).split(batch_size) for array in drawn]
        for index, rows, columns, transposed in islice(zip(*batches, strict=True), skip, None):
            yield index, _augment(images[index], rows, columns, transposed)
        skip = max(0, skip - _STEPS_PER_TRANSFER)


def _draw_augmentations(
    count: int, size: int, augment: list[str], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each image, the rows and columns to read, each (count, size), and if it is transposed."""
    turns = rng.integers(4 if "turn" in augment else 1, size=count)
    reach = round(size * _SHIFT_SHARE) if "shift" in augment else 0
    mirrored = np.pad(np.arange(size, dtype=np.int32), reach, mode="symmetric")
    axes = []
    for flip, reversing_turns in (("vflip", (1, 2)), ("hflip", (2, 3))):
        lines = mirrored[rng.integers(2 * reach + 1, size=(count, 1)) + np.arange(size)]
        flipped = rng.integers(2 if flip in augment else 1, size=count) == 1
        backwards = flipped ^ np.isin(turns, reversing_turns)
        axes.append(np.where(backwards[:, None], lines[:, ::-1], lines))
    return axes[0], axes[1], turns % 2 == 1


def _augment(images: Tensor, rows: Tensor, columns: Tensor, transposed: Tensor) -> Tensor:
    """Apply the flips, turns and shifts, all in one gather."""
    count, size = images.shape[:2]
    source = rows[:, :, None] * size + columns[:, None, :]
    source = torch.where(transposed[:, None, None], source.mT, source)
    source = source.reshape(count, -1, 1).long().expand(-1, -1, 3)
    return images.view(count, -1, 3).gather(1, source).view_as(images)
