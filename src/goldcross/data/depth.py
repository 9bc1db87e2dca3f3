"""Bring pixels of any depth to 8 bits, without clipping any."""

import numpy as np

from goldcross.errors import StudyError

MAX_PIXELS = 80_000_000
TOO_MANY_PIXELS = f"has more than {MAX_PIXELS:,} pixels. Shrink it, or cut a slide into tiles."
_WHITES = (2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
_LEAST_SHARE_OF_DEPTH = 1 / 8


def value_range(values: np.ndarray) -> tuple[float, float]:
    """The values that become black and white.

    They are those of the depth that the picture was made in, so that every format of it gives the
    same pixels. Where that would leave few grey levels, they are the picture's own.
    """
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise StudyError("holds NaN or infinite values. Replace them.")
    if low < 0 or high > _WHITES[-1]:
        return low, high
    if high <= 255:
        return 0, 1 if high <= 1 and values.dtype.kind in "fb" else 255
    if not (values % 257).any():  # 8 bits, widened to 16.
        return 0, _WHITES[-1]
    white = next(white for white in _WHITES if high <= white)
    return (0, white) if high - low >= _LEAST_SHARE_OF_DEPTH * white else (low, high)


def to_bytes(values: np.ndarray, black: float, white: float) -> np.ndarray:
    scaled = (values.astype(np.float32) - black) * (255 / (white - black or 1))
    return np.round(scaled).clip(0, 255).astype(np.uint8)
