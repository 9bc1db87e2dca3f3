"""Read a DICOM file as a viewer shows it."""

import io
from typing import TypeGuard

import numpy as np

from goldcross.data.depth import MAX_PIXELS, TOO_MANY_PIXELS, to_bytes, value_range
from goldcross.errors import StudyError

HEADER_BYTES = 132


def is_dicom(content: object) -> TypeGuard[bytes]:
    return isinstance(content, bytes) and content[HEADER_BYTES - 4 : HEADER_BYTES] == b"DICM"


def patient_of(content: bytes) -> str:
    """Empty where the file names none, or is damaged, which decoding will report."""
    import pydicom

    try:
        return str(pydicom.dcmread(io.BytesIO(content), stop_before_pixels=True).PatientID or "")
    except Exception:
        return ""


def dicom_pixels(content: bytes) -> np.ndarray:
    """uint8, grey or RGB, after the file's rescale and its first window."""
    import pydicom  # It takes a while, and most data sets have no use for it.
    from pydicom import pixels

    try:
        file = pydicom.dcmread(io.BytesIO(content))
        if "Rows" not in file:
            raise StudyError("is a DICOM file with no image, such as a report. Remove it.")
        if int(file.get("NumberOfFrames") or 1) > 1:
            raise StudyError(
                "is a DICOM volume, clip or whole slide. Save the frame that you mean on its own."
            )
        if file.Rows * file.Columns > MAX_PIXELS:
            raise StudyError(TOO_MANY_PIXELS)
        values = file.pixel_array
        if file.PhotometricInterpretation == "PALETTE COLOR":
            values = pixels.apply_color_lut(values, file)
        if values.ndim == 3:
            return to_bytes(values, *value_range(values))
        values = pixels.apply_modality_lut(values, file)
        if file.get("VOILUTSequence"):
            values = pixels.apply_voi(np.round(values).astype(int), file)
            ends: tuple = (0, 2 ** file.VOILUTSequence[0].LUTDescriptor[2] - 1)
        elif file.get("WindowWidth") and file.get("WindowCenter") is not None:
            values = pixels.apply_windowing(values, file)
            ends = tuple(np.sort(pixels.apply_windowing(np.array([-np.inf, np.inf]), file)))
        else:
            as_stored = np.array_equal(values, file.pixel_array)
            ends = value_range(values, file.BitsStored if as_stored else 16)
    except StudyError:
        raise
    except Exception as error:  # pydicom and its decoders share no base class.
        reason = " ".join(str(error).split())[:160]
        raise StudyError(
            f"is a DICOM file that cannot be read ({reason}). Export it again, uncompressed."
        ) from error
    grey = to_bytes(values, *ends)
    return 255 - grey if file.PhotometricInterpretation == "MONOCHROME1" else grey
