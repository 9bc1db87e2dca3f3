"""Decode a data set once, into the array that all of its cells map into memory."""

from pathlib import Path

import numpy as np

from goldcross.base.files import Location, atomic, require_room
from goldcross.base.logs import progress
from goldcross.data.dataset import Dataset
from goldcross.data.decode import decode_rows, squared
from goldcross.data.depth import jpeg_side
from goldcross.data.sources import Source


def write_pixels(
    source: Source, dataset: Dataset, output: Location, *, size: int, workers: int
) -> None:
    """Write a `.npy` file of uint8, of shape (rows, size, size, 3). See `Dataset.row`."""
    count, row_bytes = int(dataset.row.max()) + 1, size * size * 3

    require_room(Path(output), count * row_bytes)
    with atomic(output) as partial:
        start = np.lib.format.open_memmap(partial, "w+", np.uint8, (count, size, size, 3)).offset
        decoded = decode_rows(
            source,
            dataset,
            lambda picture: squared(picture, size),
            workers=workers,
            side=jpeg_side(size),
        )
        # Writing through the memory map would count all the pixels as this job's memory.
        with partial.open("r+b") as file:
            for row, picture in progress(decoded, count, "Decoding, image"):
                file.seek(start + row * row_bytes)
                file.write(picture.tobytes())
