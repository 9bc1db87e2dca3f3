"""Turn a data set's files into RGB pictures, streaming, on several cores."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
from PIL import Image, ImageOps

from goldcross.data.dataset import Dataset
from goldcross.data.depth import MAX_PIXELS, TOO_MANY_PIXELS, to_bytes, value_range
from goldcross.data.dicom import dicom_pixels, is_dicom
from goldcross.data.index import Index, digest
from goldcross.data.sources import Content, Refusal, Source
from goldcross.errors import StudyError, refuse

_IMAGES_PER_WORKER = 16
_DIMMEST_DEEP_COLOUR = 64
_TIFF_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0


def decode_rows[Result](
    source: Source,
    dataset: Dataset,
    transform: Callable[[Image.Image], Result],
    *,
    workers: int,
    rows: np.ndarray | None = None,
    side: int | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield (row, transformed picture) in the source's order. Ends by naming all bad images."""
    firsts = np.unique(dataset.row, return_index=True)[1]
    chosen = firsts if rows is None else firsts[rows]
    names = dataset.image[chosen].tolist()
    row_of = dict(zip(names, dataset.row[chosen].tolist(), strict=True))
    wanted = dict(zip(names, dataset.digest[chosen].tolist(), strict=True))
    for name, result in decode_images(source, wanted, transform, workers=workers, side=side):
        yield row_of[name], result


def decode_images[Result](
    source: Source,
    wanted: Index,
    transform: Callable[[Image.Image], Result],
    *,
    workers: int,
    side: int | None = None,
) -> Iterator[tuple[str, Result]]:
    """The same by name."""
    problems = dict.fromkeys(wanted, "has gone since this run began. Run again.")

    def work(part: list[tuple[str, Content]]) -> list[tuple[str, Result]]:
        done = []
        for name, content in part:
            try:
                if digest(content) != wanted[name]:
                    raise StudyError("has changed since this run began. Run again.")
                done.append((name, transform(decode(content, side))))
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
    refuse(source, [f"{name} {problem}" for name, problem in sorted(problems.items())])


def _read_each_once(source: Source, unread: set[str]) -> Iterator[tuple[str, Content]]:
    for name in source.files if unread else ():
        for image, content in source.read(name, unread.__contains__):
            unread.remove(image)
            yield image, content
            if not unread:
                return


def decode(content: Content, side: int | None = None) -> Image.Image:
    """With `side`, a JPEG comes at a half, a quarter or an eighth, if no side gets shorter."""
    if isinstance(content, Refusal):
        raise StudyError(content.problem)
    if isinstance(content, np.ndarray):
        return _to_rgb(_from_array(content))
    if is_dicom(content):
        return _to_rgb(Image.fromarray(dicom_pixels(content)))
    try:
        picture = Image.open(io.BytesIO(content))
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # A camera's MPO file is a JPEG with previews attached.
        if getattr(picture, "n_frames", 1) > 1 and picture.format != "MPO":
            raise StudyError(
                "holds several frames, as a volume or a whole slide does. Save the one that you "
                "mean on its own."
            )
        if side:
            picture.draft(None, (side, side))
        deep = picture.mode.startswith(("I", "F"))
        # Of 16-bit colour, Pillow keeps the upper 8 bits, which hold little of a 12-bit scan.
        if (
            not deep
            and ";16" in str(picture.tile)
            and np.asarray(picture).max() < _DIMMEST_DEEP_COLOUR
        ):
            raise StudyError("is 16-bit colour, and uses little of that range. Save it as 8-bit.")
        negative = deep and picture.getexif().get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO
        ImageOps.exif_transpose(picture, in_place=True)
        shown = _to_rgb(_from_array(np.asarray(picture)) if deep else picture)
        return ImageOps.invert(shown) if negative else shown
    except StudyError:
        raise
    except Image.DecompressionBombError as error:
        raise StudyError(TOO_MANY_PIXELS) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise StudyError(
            "is damaged, or is no image of a usual kind. Replace or remove it."
        ) from error


def _from_array(values: np.ndarray) -> Image.Image:
    if values.dtype != np.uint8:
        values = to_bytes(values, *value_range(values))
    return Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values)


def squared(picture: Image.Image, size: int) -> np.ndarray:
    """As students see it: stretched to (size, size, 3), so that nothing is cut off."""
    return np.asarray(picture.resize((size, size), Image.Resampling.BICUBIC))


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    return picture.convert("RGB")
