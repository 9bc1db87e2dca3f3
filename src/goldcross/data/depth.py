"""How many pixels are decoded, and how any depth becomes 8 bits without clipping."""

import numpy as np

from goldcross.errors import StudyError

MAX_PIXELS = 80_000_000
TOO_MANY_PIXELS = f"has more than {MAX_PIXELS:,} pixels. Shrink it, or cut a slide into tiles."
_MOST_MARGIN = 7  # Times a picture's own range, which so keeps 32 grey levels.
_SMALLEST_JPEG_SIDE = 224  # Below this, a coarser scale saves little and blurs more.


def jpeg_side(size: int) -> int:
    """How far a JPEG may shrink while it is decoded, for a student of this size."""
    return max(size, _SMALLEST_JPEG_SIDE)


def value_range(values: np.ndarray, bits: int = 16) -> tuple[float, float]:
    """The values that become black and white.

    They are those of the depth, so that every format of a picture gives the same pixels. A picture
    that fills little of it is stretched, and by degrees, so that like pictures stay alike.
    """
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise StudyError("holds NaN or infinite values. Replace them.")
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
    """`white` for a picture that reaches half of it, falling to `high` at a quarter."""
    return float(np.interp(high, [white / 4, white / 2], [white / 4, white], left=high))


def to_bytes(values: np.ndarray, black: float, white: float) -> np.ndarray:
    scaled = (values.astype(np.float32) - black) * (255 / (white - black or 1))
    return np.round(scaled).clip(0, 255).astype(np.uint8)
