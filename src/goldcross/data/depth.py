"""Map deep images to 8 bits. A deep image has more than 8 bits per pixel, or floats.

A whole data set shares one scale, because differences in brightness can be what sets classes apart.
"""

import math
from dataclasses import dataclass

import numpy as np

from goldcross.base.errors import StudyError

MAX_PIXELS = 80_000_000
TOO_MANY_PIXELS = f"has more than {MAX_PIXELS:,} pixels. Shrink it, or cut a slide into tiles."
_SMALLEST_JPEG_SIDE = 224  # Decoding a JPEG smaller than this saves little time, and blurs it.
_LEAST_FILL = 1 / 8  # Values that span a smaller share of their bit depth are stretched.
_OUTLIER_FACTOR = 4  # Extremes that would widen the usual range more than this are clipped.

# The values that become black and white, for each kind of deep image in a set.
Scales = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class DeepImage:
    """Pixel values whose file does not say which are black and which are white."""

    values: np.ndarray  # (height, width) or (height, width, channels)
    inverted: bool = False
    padding: np.ndarray | None = None  # (height, width) True where a pixel is outside the scan.
    bits: int | None = None  # The bit depth, if the file states one below 16.

    @property
    def kind(self) -> str:
        """Such as `12-bit` or `float`. Kinds differ in their units, so each has its own scale."""
        if self.bits:
            return f"{self.bits}-bit"
        return "float" if self.values.dtype.kind == "f" else "integer"

    def extent(self) -> tuple[float, float, float, float]:
        """The lowest and highest value, and the same without the extreme 0.1% of the pixels."""
        shown = self.values if self.padding is None else self.values[~self.padding]
        flat = shown.ravel() if shown.size else np.zeros(1)
        low, high = float(flat.min()), float(flat.max())
        if not math.isfinite(high - low):
            raise StudyError("holds NaN or infinite values. Replace them.")
        sample = np.sort(flat[:: 1 + flat.size // 20_000])
        trimmed = len(sample) // 1000
        return low, high, float(sample[trimmed]), float(sample[-1 - trimmed])

    def to_bytes(self, black: float, white: float) -> np.ndarray:
        """The image as uint8, with the value `black` mapped to 0 and `white` to 255."""
        scaled = (self.values.astype(np.float32) - black) * np.float32(255 / (white - black or 1))
        grey = np.round(scaled).clip(0, 255).astype(np.uint8)
        grey = 255 - grey if self.inverted else grey
        if self.padding is not None:
            grey[self.padding] = 0
        return grey


def jpeg_side(size: int) -> int:
    """The shortest side to which decoding may reduce a JPEG, for a student of this size."""
    return max(size, _SMALLEST_JPEG_SIDE)


def encoder_jpeg_side(side: int) -> int:
    """The same for an encoder or a labeler. Their vectors are more sensitive to the filter."""
    return 3 * jpeg_side(side)


def shared_scale(extents: np.ndarray) -> tuple[float, float]:
    """The values to show as black and white. `extents` is (images, 4), from `DeepImage.extent`.

    Both are rounded outward, to a bit depth if possible, so that adding images seldom changes them.
    """
    low, high = extents[:, 0].min(), extents[:, 1].max()
    usual_low = np.quantile(extents[:, 2], 0.01, method="higher")
    usual_high = np.quantile(extents[:, 3], 0.99, method="lower")
    # One hot pixel, or one odd image, must not make all the others dark.
    if 0 < _OUTLIER_FACTOR * (usual_high - usual_low) < high - low:
        low, high = usual_low, usual_high
    full = 1 if high <= 1 else max(255, 2 ** math.ceil(math.log2(high + 1)) - 1)
    if low >= 0 and (high - low >= _LEAST_FILL * full or high == low):
        return 0.0, float(full)
    step = 2.0 ** math.floor(math.log2((high - low or 1) / 64))
    return math.floor(low / step) * step, math.ceil(high / step) * step


def scale_of(image: DeepImage, scales: Scales) -> tuple[float, float]:
    """The black and white values for this image, from the `scales` of a data set.

    With no scales, the image gets a scale of its own. An image of a new kind takes a scale that its
    values fit, and is refused if there is none.
    """
    extent = image.extent()
    if not scales:
        return shared_scale(np.array([extent]))
    if image.kind in scales:
        return scales[image.kind]
    low, high = extent[2:]
    for black, white in scales.values():
        if black <= low and high <= white and high - low >= _LEAST_FILL * (white - black):
            return black, white
    raise StudyError(other_units(image, scales))


def other_units(image: DeepImage, scales: Scales) -> str:
    """The message for an image whose values fit none of a model's scales."""
    low, high = image.extent()[:2]
    known = " and ".join(f"{black:g} to {white:g}" for black, white in scales.values())
    return (
        f"has values from {low:g} to {high:g}, but the model was trained on {known}. "
        "Save it in the units and bit depth of the training images."
    )
