"""An image as the page shows it: at full resolution, and with none of its file's metadata."""

import base64
import io
import zlib
from typing import TypedDict

import numpy as np
from PIL import Image

from goldcross.data.depth import DeepImage, Scales
from goldcross.data.dicom import is_dicom, read_dicom
from goldcross.data.pictures import read_picture, shown
from goldcross.data.sources import Content

_JPEG_START = b"\xff\xd8"
_LEVELS = 2**16 - 1


class DeepValues(TypedDict):
    levels: str  # Each value's steps above `low`: little-endian uint16, deflated, in Base64.
    low: float
    high: float
    step: float
    window: list[float]  # The values that the 8-bit picture shows as black and as white.
    inverted: bool


class PagePicture(TypedDict):
    url: str
    deep: DeepValues | None


def picture_url(content: Content, scales: Scales) -> str:
    """A data URL of the 8-bit picture that the model sees."""
    return _url(content, np.asarray(shown(read_picture(content), scales)))


def page_picture(content: Content, scales: Scales) -> PagePicture:
    """The picture's data URL, and for a deep image also its values, for window and level."""
    picture = read_picture(content)
    pixels = np.asarray(shown(picture, scales))
    deep = read_dicom(content, windowed=False) if is_dicom(content) else picture
    values = _deep_values(deep, pixels) if isinstance(deep, DeepImage) else None
    return {"url": _url(content, pixels), "deep": values}


def _url(content: Content, pixels: np.ndarray) -> str:
    # A picture that is made from bare pixels has no metadata to write.
    is_grey = (pixels == pixels[..., :1]).all()
    picture, encoded = Image.fromarray(pixels[..., 0] if is_grey else pixels), io.BytesIO()
    if isinstance(content, bytes) and content.startswith(_JPEG_START):
        # As a PNG, a large photograph would take seconds, and be ten times the size.
        picture.save(encoded, kind := "jpeg", quality=95, subsampling=0)
    else:
        picture.save(encoded, kind := "png", compress_level=1)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"


def _deep_values(deep: DeepImage, pixels: np.ndarray) -> DeepValues:
    low, high = deep.extent()[:2]
    values = deep.values.reshape(*pixels.shape[:2], -1)
    values = values[..., : 3 if values.shape[2] >= 3 else 1].astype(np.float32).clip(low, high)
    if deep.padding is not None:
        values[deep.padding] = high if deep.inverted else low
    # Whole numbers keep their own steps, which is exact and compresses well.
    is_whole = deep.values.dtype.kind != "f" and high - low <= _LEVELS
    step = 1 if is_whole else (high - low) / _LEVELS or 1
    levels = np.round((values - low) / step).clip(0, _LEVELS).astype("<u2")
    grey, first = pixels[..., 0], values[..., 0]
    unclipped = (grey > 0) & (grey < 255)
    seen, given = (own[unclipped][::97] for own in (grey, first))
    window = [low, high]
    if len(seen) and np.ptp(seen):
        window = sorted(np.polynomial.Polynomial.fit(seen, given, 1)(np.array([0, 255])).tolist())
    return {
        "levels": base64.b64encode(zlib.compress(levels.tobytes(), 1)).decode(),
        "low": low,
        "high": high,
        "step": step,
        "window": window,
        "inverted": bool(deep.inverted),
    }
