"""Turn a data set's files into RGB pictures, streaming, on several cores."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

from goldcross.data.dataset import Dataset
from goldcross.data.index import digest
from goldcross.data.sources import Content, Source
from goldcross.errors import StudyError, refuse

Result = TypeVar("Result")

MAX_PIXELS = 80_000_000
_IMAGES_PER_WORKER = 16
_DIMMEST_DEEP_COLOUR = 64


def decode_rows(
    source: Source,
    dataset: Dataset,
    transform: Callable[[Image.Image], Result],
    *,
    workers: int,
    rows: np.ndarray | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield (row, transformed picture) in the source's order. Ends by naming all bad images."""
    firsts = np.unique(dataset.row, return_index=True)[1]
    chosen = firsts if rows is None else firsts[rows]
    wanted = dict(zip(dataset.image[chosen].tolist(), chosen.tolist(), strict=True))
    problems = dict.fromkeys(wanted, "has gone since this run began. Run again.")

    def work(part: list[tuple[str, Content]]) -> list[tuple[int, Result]]:
        done = []
        for name, content in part:
            try:
                if digest(content) != int(dataset.digest[wanted[name]]):
                    raise StudyError("has changed since this run began. Run again.")
                done.append((int(dataset.row[wanted[name]]), transform(decode(content))))
                del problems[name]
            except StudyError as error:
                problems[name] = str(error)
        return done

    stream = _read_each_once(source, set(wanted))
    parts = iter(lambda: list(islice(stream, _IMAGES_PER_WORKER)), [])
    with ThreadPoolExecutor(workers) as pool:
        # Pillow releases the GIL. A window of parts keeps the workers busy and memory flat.
        running = [pool.submit(work, part) for part in islice(parts, 2 * workers)]
        while running:
            running += [pool.submit(work, part) for part in islice(parts, 1)]
            yield from running.pop(0).result()
    refuse(source, [f"{name} {problem}" for name, problem in problems.items()])


def _read_each_once(source: Source, unread: set[str]) -> Iterator[tuple[str, Content]]:
    for name in source.files:
        for image, content in source.read(name, unread.__contains__):
            unread.remove(image)
            yield image, content
            if not unread:
                return


def decode(content: Content) -> Image.Image:
    if isinstance(content, np.ndarray):
        return _to_rgb(_from_array(content))
    try:
        picture = Image.open(io.BytesIO(content))
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # A camera's MPO file is a JPEG with previews attached.
        if getattr(picture, "n_frames", 1) > 1 and picture.format != "MPO":
            raise StudyError("holds several frames. Save the one that you mean on its own.")
        deep = picture.mode.startswith(("I", "F"))
        # Of 16-bit colour, Pillow keeps the upper 8 bits, which hold little of a 12-bit scan.
        if (
            not deep
            and ";16" in str(picture.tile)
            and np.asarray(picture).max() < _DIMMEST_DEEP_COLOUR
        ):
            raise StudyError("is 16-bit colour, and uses little of that range. Save it as 8-bit.")
        ImageOps.exif_transpose(picture, in_place=True)
        return _to_rgb(_from_array(np.asarray(picture)) if deep else picture)
    except StudyError:
        raise
    except Image.DecompressionBombError as error:
        raise StudyError(f"has more than {MAX_PIXELS:,} pixels. Shrink or tile it.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise StudyError("is damaged, or is no image. Replace or remove it.") from error


def _from_array(values: np.ndarray) -> Image.Image:
    if values.dtype != np.uint8:
        low, high = _value_range(values)
        values = np.round((values.astype(np.float32) - low) * (255 / (high - low or 1))).astype(
            np.uint8
        )
    return Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values)


def _value_range(values: np.ndarray) -> tuple[float, float]:
    """The values that become black and white: 0 and 1 or 255 where they fit, else their own."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise StudyError("holds NaN or infinite values. Replace them.")
    sixteen_bit = values.dtype.kind in "iu" and values.itemsize == 2
    if low < 0 or high > 255 or sixteen_bit:
        return low, high
    return 0, 1 if high <= 1 and values.dtype.kind in "fb" else 255


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    return picture.convert("RGB")
