"""The pixels that models of format 1 were trained on, which scaled each deep image by itself.

Such a model must keep getting them, so nothing here follows later changes to `goldcross.data`.
"""

import numpy as np
from PIL import Image

from goldcross.data.depth import DeepImage
from goldcross.data.dicom import is_dicom, opened, stored_values
from goldcross.data.pictures import from_bytes, read_picture
from goldcross.data.sources import Content

_MOST_MARGIN = 7  # As a multiple of a picture's own range, which then keeps 32 grey levels.


def decode(content: Content, side: int | None) -> Image.Image:
    if is_dicom(content):
        return from_bytes(_dicom_pixels(content))
    picture = read_picture(content, side)
    if isinstance(picture, DeepImage):
        return from_bytes(picture.to_bytes(*_own_range(picture.values)))
    return picture


def _own_range(values: np.ndarray, bits: int = 16) -> tuple[float, float]:
    """The values for black and white: the bit depth's, or closer if the picture spans few."""
    low, high = DeepImage(values).extent()[:2]
    full, whole = 2**bits - 1, values.dtype.kind in "iu"
    if low >= 0 and high <= (255 if whole else 1):
        return 0, 255 if whole else 1
    if low >= 0 and high <= full and not ((values % 257).any() and (values % 256).any()):
        return 0, full  # 8 bits, widened to 16.
    black = min(low, 0)
    white = max(high, *(_nearly(depth, high) for depth in (255, full)))
    margins, room = low - black + white - high, _MOST_MARGIN * (high - low)
    kept = room / margins if 0 < room < margins else 1
    return low - kept * (low - black), high + kept * (white - high)


def _nearly(white: float, high: float) -> float:
    """`white` if the brightest pixel reaches half of it, and `high` if it is under a quarter."""
    return float(np.interp(high, [white / 4, white / 2], [white / 4, white], left=high))


def _dicom_pixels(content: bytes) -> np.ndarray:
    from pydicom import pixels

    with opened(content) as file:
        stored = stored_values(file)
        if stored.ndim == 3:
            return DeepImage(stored).to_bytes(*_own_range(stored))
        values = pixels.apply_modality_lut(stored, file)
        if file.get("VOILUTSequence"):
            values = pixels.apply_voi(np.round(values).astype(int), file)
            ends: tuple[float, ...] = (0, 2 ** file.VOILUTSequence[0].LUTDescriptor[2] - 1)
        elif file.get("WindowWidth") and file.get("WindowCenter") is not None:
            values = pixels.apply_windowing(values, file)
            ends = tuple(np.sort(pixels.apply_windowing(np.array([-np.inf, np.inf]), file)))
        else:
            ends = _own_range(values, file.BitsStored if np.array_equal(values, stored) else 16)
        return DeepImage(values, file.PhotometricInterpretation == "MONOCHROME1").to_bytes(*ends)
