"""Turn one file or array into an RGB picture."""

import io

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from goldcross.base.errors import StudyError
from goldcross.data.depth import MAX_PIXELS, TOO_MANY_PIXELS, DeepImage, Scales, scale_of
from goldcross.data.dicom import is_dicom, read_dicom
from goldcross.data.sources import Content, Refusal

STORED_SIZE = "stored size"  # In a picture's `info`: its size before a JPEG was reduced.
_DIMMEST_DEEP_COLOUR = 64
_TIFF_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0
_TIFF_SUBFILE_TYPE, _PREVIEW_OR_MASK = 254, 0b101


def read_picture(content: Content, side: int | None = None) -> Image.Image | DeepImage:
    """An RGB picture, or a `DeepImage` that still needs a scale.

    With `side`, a JPEG is decoded at a half, a quarter or an eighth of its size, as long as neither
    side becomes shorter than that.
    """
    if isinstance(content, Refusal):
        raise StudyError(content.problem)
    if isinstance(content, np.ndarray):
        return from_bytes(content) if content.dtype == np.uint8 else DeepImage(content)
    if is_dicom(content):
        pixels = read_dicom(content)
        return pixels if isinstance(pixels, DeepImage) else from_bytes(pixels)
    try:
        return _read_with_pillow(content, side)
    except StudyError:
        raise
    except Image.DecompressionBombError as error:
        raise StudyError(TOO_MANY_PIXELS) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise StudyError(
            "is damaged, or is not an image of a usual kind. Replace or remove it."
        ) from error


def shown(picture: Image.Image | DeepImage, scales: Scales) -> Image.Image:
    """The picture in 8-bit RGB. A deep image is mapped by the `scales` of its data set."""
    if isinstance(picture, DeepImage):
        return from_bytes(picture.to_bytes(*scale_of(picture, scales)))
    return picture


def from_bytes(values: np.ndarray) -> Image.Image:
    """An RGB picture from uint8 of shape (height, width) or (height, width, channels)."""
    return _to_rgb(Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values))


def _read_with_pillow(content: bytes, side: int | None) -> Image.Image | DeepImage:
    picture = Image.open(io.BytesIO(content))
    # A camera's MPO file is a JPEG with previews attached.
    if getattr(picture, "n_frames", 1) > 1 and picture.format != "MPO":
        picture.seek(_main_page(picture))
    if picture.width * picture.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    stored_size = picture.size
    if side:
        picture.draft(None, (side, side))
    deep = picture.mode.startswith(("I", "F"))
    # Of 16-bit colour, Pillow keeps the upper 8 bits, which hold little of a 12-bit scan.
    if not deep and ";16" in str(picture.tile) and np.asarray(picture).max() < _DIMMEST_DEEP_COLOUR:
        raise StudyError("is 16-bit colour, and uses little of that range. Save it as 8-bit.")
    inverted = deep and picture.getexif().get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO
    ImageOps.exif_transpose(picture, in_place=True)
    if deep:
        return DeepImage(np.asarray(picture), inverted)
    picture.info[STORED_SIZE] = stored_size
    return _to_rgb(picture)


def _main_page(picture: Image.Image) -> int:
    """The number of a TIFF's one full-size page. Previews and reduced pages are ignored."""
    widths = {
        number: page.width
        for number, page in enumerate(ImageSequence.Iterator(picture))
        if not page.getexif().get(_TIFF_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK
    }
    widest = max(widths.values(), default=0)
    pages = [number for number, width in widths.items() if 2 * width > widest + 1]
    if len(pages) != 1 or picture.format != "TIFF":
        raise StudyError(
            "holds several frames, as a volume or a whole slide does. Save the one that you "
            "mean on its own."
        )
    return pages[0]


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    return picture.convert("RGB")
