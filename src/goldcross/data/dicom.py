"""Read a DICOM file as a viewer shows it, following PS3.3 C.11 of the standard."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeGuard

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.data.depth import MAX_PIXELS, TOO_MANY_PIXELS, DeepImage

HEADER_BYTES = 132
IDENTITY_TAGS = ("PatientID", "StudyInstanceUID", "SeriesInstanceUID", "PatientName")
_IMAGE_PIXEL_GROUP = 0x0028
# Without a preamble, a file starts with a tag of the file meta group, or of group 8.
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00", b"\x00\x08")


def is_dicom(content: object) -> TypeGuard[bytes]:
    """Whether the bytes start as a DICOM file does. The first `HEADER_BYTES` are enough."""
    if not isinstance(content, bytes):
        return False
    is_tag = content[:2] in _FIRST_GROUPS and 0 in content[2:4]
    return is_tag or b"DICM" in (content[:4], content[HEADER_BYTES - 4 : HEADER_BYTES])


def identity_of(content: bytes) -> dict[str, str]:
    """The tags that identify the patient or the visit.

    A damaged file gives no tags. Its error is reported later, when the file is decoded.
    """
    try:
        file = _parse(content, stop_before_pixels=True)
        return {tag: str(file.get(tag)) for tag in IDENTITY_TAGS if file.get(tag)}
    except Exception:
        return {}


@contextmanager
def opened(content: bytes) -> Iterator[Any]:
    """Parse a file of one frame with pydicom. Any error inside the block becomes a StudyError."""
    try:
        file = _parse(content)
        _drop_empty_tags(file)
        if "Rows" not in file:
            raise StudyError("is a DICOM file with no image, such as a report. Remove it.")
        if int(file.get("NumberOfFrames") or 1) > 1:
            raise StudyError(
                "is a DICOM volume, clip or whole slide. Save the frame that you mean on its own."
            )
        if file.Rows * file.Columns > MAX_PIXELS:
            raise StudyError(TOO_MANY_PIXELS)
        yield file
    except StudyError:
        raise
    except Exception as error:  # pydicom and its decoders share no base class.
        reason = " ".join(str(error).split())[:160]
        raise StudyError(
            f"is a DICOM file that cannot be read ({reason}). Export it again, uncompressed."
        ) from error


def stored_values(file: Any) -> np.ndarray:
    """(height, width) grey values, or (height, width, 3) RGB values for any colour model."""
    from pydicom.pixels.processing import apply_color_lut

    if file.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(file.pixel_array, file)
    return file.pixel_array


def read_dicom(content: bytes, *, windowed: bool = True) -> np.ndarray | DeepImage:
    """The pixels as uint8, after the file's VOI lookup table or its first window.

    A deep file with neither gives a `DeepImage`, to be mapped by the scale of its data set. So does
    any deep file if it is not to be `windowed`.
    """
    with opened(content) as file:
        stored = stored_values(file)
        if stored.ndim == 3:
            return stored if stored.dtype == np.uint8 else DeepImage(stored)
        _lift_functional_groups(file)
        values = _modality_values(stored, file)
        inverted = file.PhotometricInterpretation == "MONOCHROME1"
        inverted |= file.get("PresentationLUTShape") == "INVERSE"
        padding, bits = _padding(stored, file), file.get("BitsStored", 16)
        brightness = _voi_brightness(values, file) if windowed else None
        # A window that was copied from another image may make this one blank. Then it is ignored.
        if brightness is not None and (np.ptp(brightness) or not np.ptp(values)):
            return DeepImage(brightness, inverted, padding).to_bytes(0, 1)
        if values is stored and stored.dtype == np.uint8:
            return DeepImage(stored, inverted, padding).to_bytes(0, 2**bits - 1)
        return DeepImage(
            values, inverted, padding, bits if values is stored and bits < 16 else None
        )


def _parse(content: bytes, *, stop_before_pixels: bool = False) -> Any:
    import pydicom  # It is slow to import, and most data sets do not need it.

    start = io.BytesIO(content.removeprefix(b"DICM"))
    file = pydicom.dcmread(start, force=True, stop_before_pixels=stop_before_pixels)
    if not file.file_meta.get("TransferSyntaxUID"):
        implicit, little_endian = file.original_encoding
        uid = pydicom.uid
        explicit = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
        file.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return file


def _drop_empty_tags(file: Any) -> None:
    """The standard lets many tags be present with no value, which means that they are absent."""
    for element in list(file.group_dataset(_IMAGE_PIXEL_GROUP)):
        if element.is_empty:
            del file[element.tag]


def _lift_functional_groups(file: Any) -> None:
    """Copy the rescale and window of an enhanced file from its nested sequences to the top.

    The tags of the frame override the shared ones.
    """
    for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for name in ("PixelValueTransformationSequence", "FrameVOILUTSequence"):
            if (outer := file.get(groups)) and (items := outer[0].get(name)):
                file.update(items[0])
    _drop_empty_tags(file)


def _modality_values(stored: np.ndarray, file: Any) -> np.ndarray:
    """The values in the scanner's units, such as Hounsfield units."""
    if tables := file.get("ModalityLUTSequence"):
        return _look_up(stored, tables[0], file)
    slope, intercept = float(file.get("RescaleSlope") or 1), float(file.get("RescaleIntercept", 0))
    if (slope, intercept) == (1, 0):
        return stored
    if slope.is_integer() and intercept.is_integer() and stored.dtype.kind != "f":
        return stored.astype(np.int64) * int(slope) + int(intercept)
    return stored * slope + intercept


def _voi_brightness(values: np.ndarray, file: Any) -> np.ndarray | None:
    """Brightness from 0 to 1, or None if the file has no VOI LUT and no window."""
    if tables := file.get("VOILUTSequence"):
        shown = _look_up(values, tables[0], file)
        return shown / max(2 ** tables[0].LUTDescriptor[2] - 1, int(shown.max()))
    if "WindowCenter" not in file or "WindowWidth" not in file:
        return None
    centre, width = (float(np.ravel(tag)[0]) for tag in (file.WindowCenter, file.WindowWidth))
    function = file.get("VOILUTFunction", "LINEAR")
    if width <= 0:
        return None
    if function == "SIGMOID":
        return 0.5 + np.tanh(2 * (values - centre) / width) / 2
    # LINEAR's offsets assume whole numbers, so they do not apply to a window of width 1 or less.
    if function == "LINEAR" and width > 1:
        centre, width = centre - 0.5, width - 1
    return ((values - centre) / width + 0.5).clip(0, 1)


def _look_up(values: np.ndarray, table: Any, file: Any) -> np.ndarray:
    """Apply a lookup table. pydicom 3.0 has a function for it, but its index can wrap at 256."""
    count, first = table.LUTDescriptor[0] % 2**16 or 2**16, table.LUTDescriptor[1]
    if first >= 2**15 and values.min() < 0:  # A negative value that was stored as unsigned.
        first -= 2**16
    entries = table.LUTData
    if isinstance(entries, bytes):
        word = "<u2" if file.file_meta.TransferSyntaxUID.is_little_endian else ">u2"
        entries = np.frombuffer(entries, word if len(entries) >= 2 * count else "u1")
    entries = np.ravel(entries)[:count]
    return entries[(np.round(values).astype(np.int64) - first).clip(0, len(entries) - 1)]


def _padding(stored: np.ndarray, file: Any) -> np.ndarray | None:
    """A mask of the pixels that only fill the frame around the scan, if the file marks any."""
    if (value := file.get("PixelPaddingValue")) is None:
        return None
    ends = np.array([value, file.get("PixelPaddingRangeLimit", value)])
    if stored.dtype.kind == "i":  # Some scanners store a negative padding value as unsigned.
        ends = np.where(ends >= 2**15, ends - 2**16, ends)
    return (stored >= ends.min()) & (stored <= ends.max())
