"""Decode a data set's files into RGB pictures, as a stream and on several cores."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
from PIL import Image

from goldcross.base.errors import StudyError, refuse
from goldcross.data.dataset import Dataset
from goldcross.data.depth import Scales
from goldcross.data.index import Index, digest
from goldcross.data.pictures import read_picture, shown
from goldcross.data.sources import Content, Refusal, Source

_IMAGES_PER_PART, _BYTES_PER_PART = 16, 4 * 10**6


def decode_rows[Result](
    source: Source,
    dataset: Dataset,
    transform: Callable[[Image.Image], Result],
    *,
    workers: int,
    rows: np.ndarray | None = None,
    side: int | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield (row, transformed picture) for all rows of the data set, or for the given `rows`.

    They come in the source's order. `side` lets a large JPEG be decoded at a reduced size. If any
    images cannot be read, one error lists them all at the end.
    """
    image_of_row = np.unique(dataset.row, return_index=True)[1]
    chosen = image_of_row if rows is None else image_of_row[rows]
    names = dataset.image[chosen].tolist()
    row_of = dict(zip(names, dataset.row[chosen].tolist(), strict=True))
    wanted = dict(zip(names, dataset.digest[chosen].tolist(), strict=True))

    def prepare(content: Content) -> Result:
        return transform(decode(content, side, dataset.scales))

    for name, result in decode_images(source, wanted, prepare, workers=workers):
        yield row_of[name], result


def decode_images[Result](
    source: Source, wanted: Index, prepare: Callable[[Content], Result], *, workers: int
) -> Iterator[tuple[str, Result]]:
    """Yield (name, result of `prepare`) for the wanted images, in the source's order.

    If any images are missing, changed or unreadable, one error lists them all at the end.
    """
    problems = dict.fromkeys(wanted, "has gone since this run began. Run again.")

    def work(part: list[tuple[str, Content]]) -> list[tuple[str, Result]]:
        done = []
        for name, content in part:
            try:
                if digest(content) != wanted[name]:
                    raise StudyError("has changed since this run began. Run again.")
                done.append((name, prepare(content)))
                del problems[name]
            except StudyError as error:
                problems[name] = str(error)
        return done

    parts = _in_parts(_read_each_once(source, set(wanted)))
    with ThreadPoolExecutor(workers) as pool:
        # Threads are enough, as Pillow releases the GIL. Only a few parts wait at a time, which
        # keeps the workers busy without reading the whole data set into memory.
        running = [pool.submit(work, part) for part in islice(parts, 2 * workers)]
        while running:
            running += [pool.submit(work, part) for part in islice(parts, 1)]
            yield from running.pop(0).result()
    refuse(source, [f"{name} {problem}" for name, problem in sorted(problems.items())])


def _in_parts(images: Iterator[tuple[str, Content]]) -> Iterator[list[tuple[str, Content]]]:
    """A worker takes many small files at a time, which saves overhead, but only one large one."""
    part, size = list[tuple[str, Content]](), 0
    for name, content in images:
        part.append((name, content))
        size += 0 if isinstance(content, Refusal) else memoryview(content).nbytes
        if len(part) == _IMAGES_PER_PART or size >= _BYTES_PER_PART:
            yield part
            part, size = [], 0
    yield part


def _read_each_once(source: Source, unread: set[str]) -> Iterator[tuple[str, Content]]:
    for name in source.files if unread else ():
        for image, content in source.read(name, unread.__contains__):
            unread.remove(image)
            yield image, content
            if not unread:
                return


def decode(content: Content, side: int | None = None, scales: Scales | None = None) -> Image.Image:
    """One file or array as an RGB picture.

    `side` lets a large JPEG be decoded at a reduced size. An image of more than 8 bits is mapped by
    the `scales` of its data set, or without them, by a scale of its own.
    """
    return shown(read_picture(content, side), scales or {})


def squared(picture: Image.Image, size: int) -> np.ndarray:
    """The picture as uint8 of shape (size, size, 3). It is stretched, so nothing is cut off."""
    return np.asarray(picture.resize((size, size), Image.Resampling.BICUBIC))
