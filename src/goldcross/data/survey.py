"""Decode each image once, and keep a small record of it.

The records are enough to find masks, copies and groups, and to choose the intensity scale.
"""

import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from goldcross.base.errors import StudyError
from goldcross.base.files import read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.logs import progress
from goldcross.data.decode import decode_images
from goldcross.data.depth import DeepImage, Scales, shared_scale
from goldcross.data.dicom import is_dicom
from goldcross.data.index import Index
from goldcross.data.pictures import STORED_SIZE, read_picture, shown
from goldcross.data.sources import Content, Source

THUMBNAIL_SIDE = 16
_SAMPLE_SIDE = 48
_VERSION = 1  # Of the cached records. Raise it with any change to `_describe` or to decoding.
_RECORD = np.dtype(
    [
        ("digest", "u8"),  # Of the file.
        ("pixel_hash", "u8"),
        ("size", "i4", 2),
        ("grey", "u1", (THUMBNAIL_SIDE, THUMBNAIL_SIDE)),
        ("colour", "u1", (4, 4, 3)),
        ("has_colour", "?"),
        ("levels", "i4"),  # The number of distinct grey values, in a sample of its pixels.
        ("flat", "f4"),  # The share of that sample which equals its neighbour.
        ("is_dicom", "?"),
        ("kind", "U8"),  # This and the extent are those of a `DeepImage`, and empty for others.
        ("extent", "f8", 4),
    ]
)


@dataclass(frozen=True)
class Survey:
    """A record for each distinct file. A built-in data set has an empty survey."""

    records: np.ndarray = field(default_factory=lambda: np.empty(0, _RECORD))
    row: dict[str, int] = field(default_factory=dict)  # The record of each readable image.
    problems: str = ""  # The error message that lists the unreadable images.
    cache: Path | None = None  # A folder for results that are computed from the records.

    def of(self, images: list[str]) -> np.ndarray:
        """The records of those images that could be read."""
        rows = [self.row[image] for image in images if image in self.row]
        return self.records.take(np.array(rows, int))  # Far quicker than indexing, for records.

    def scales(self, images: list[str]) -> Scales:
        """The intensity scale for each kind of deep image among these."""
        records = self.of(images)
        return {
            kind: shared_scale(records["extent"][records["kind"] == kind])
            for kind in sorted(set(records["kind"].tolist()) - {""})
        }

    def count_dim(self, images: list[str], scales: Scales) -> int:
        """How many deep images have almost no contrast on these scales, or 0 if few do."""
        records, count = self.of(images), 0
        for kind, (black, white) in scales.items():
            spans = np.diff(records["extent"][records["kind"] == kind, :2])
            count += int(np.count_nonzero(spans < (white - black) * 8 / 255))
        return count if 10 * count > len(records) else 0


def survey_images(source: Source, index: Index) -> Survey:
    """Survey the images. Records are cached by digest, so only new images are decoded."""
    cache = source.resources / "surveys" / fingerprint(str(source.path.resolve()), _VERSION)
    file = cache / "records.npz"
    records = read_arrays(file)["records"] if file.exists() else np.empty(0, _RECORD)
    known = set(records["digest"].tolist())
    wanted = {image: digest for image, digest in index.items() if digest not in known}
    new, count, problems = np.zeros(len(wanted), _RECORD), 0, ""
    described = decode_images(source, wanted, _describe, workers=os.cpu_count() or 1)
    try:
        for image, record in progress(described, len(wanted), "Looking at the images, image"):
            new[count] = (wanted[image], *record)
            count += 1
    except StudyError as error:
        problems = str(error)
    if count:
        records = np.concatenate([records, new[:count]])
        records = records[np.unique(records["digest"], return_index=True)[1]]
        write_arrays(file, records=records)
    row_of = {digest: row for row, digest in enumerate(records["digest"].tolist())}
    rows = {image: row_of[digest] for image, digest in index.items() if digest in row_of}
    return Survey(records, rows, problems, cache)


def _describe(content: Content) -> tuple[object, ...]:
    """The fields of a record, in their order, except the digest."""
    picture = read_picture(content, side=4 * THUMBNAIL_SIDE)
    deep = picture if isinstance(picture, DeepImage) else None
    rgb = shown(picture, {})
    grey = rgb.convert("L")
    side = min(_SAMPLE_SIDE, *grey.size)
    sample = np.asarray(grey.resize((side, side), Image.Resampling.NEAREST))
    colour_sample = np.asarray(rgb.resize((8, 8), Image.Resampling.NEAREST))
    pixels = deep.values.tobytes() if deep else rgb.tobytes()
    return (
        zlib.crc32(pixels) << 32 | zlib.adler32(pixels),
        rgb.info.get(STORED_SIZE, rgb.size),
        np.asarray(grey.resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BOX)),
        np.asarray(rgb.resize((4, 4), Image.Resampling.BOX)),
        np.ptp(colour_sample, axis=2).sum() > 4 * 8 * 8,
        np.count_nonzero(np.bincount(sample.ravel())),
        np.count_nonzero(sample[1:] == sample[:-1]) / max(1, sample[1:].size),
        is_dicom(content),
        deep.kind if deep else "",
        deep.extent() if deep else (0, 0, 0, 0),
    )
