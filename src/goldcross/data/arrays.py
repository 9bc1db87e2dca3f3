"""Images and labels held as arrays, in `.npz` and HDF5 files."""

import gzip
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import h5py
import numpy as np

from goldcross.base.errors import StudyError, listing

ARRAY_SUFFIXES = (".npz", ".h5", ".hdf5", ".h5.gz")
_IMAGE_KEY = re.compile(r"(?:(\w+)_)?(?:images|x)|(?:images|x)_(\w+)", re.IGNORECASE)
_ROWS_PER_READ = 256

_NpyHeader = tuple[tuple[int, ...], bool, np.dtype]  # Shape, whether column-major, and type.


def read_array_images(path: Path, scratch: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Stream the images. Row 7 of `train_images` is named `train/7`, and of `images`, `7`."""
    with open_arrays(path, scratch) as arrays:
        for key, prefix in _image_keys(path, arrays).items():
            rows = _npz_rows(path, key) if _is_npz(path) else _hdf5_rows(path, key, arrays[key])
            yield from ((f"{prefix}{number}", image) for number, image in enumerate(rows))


def read_array_labels(path: Path, scratch: Path) -> dict[str, list[str]]:
    """Each image's classes, from the array `labels` or `y` that matches `images` or `x`."""
    labels: dict[str, list[str]] = {}
    with open_arrays(path, scratch) as arrays:
        for key, prefix in _image_keys(path, arrays).items():
            label_keys = {
                re.sub(r"(?i)(?<![a-z])(images|x)(?![a-z])", word, key)
                for word in ("labels", "y", "Y")
            }
            for label_key in label_keys.intersection(arrays):
                values = arrays[label_key][:]
                count = _npz_length(path, key) if _is_npz(path) else len(arrays[key])
                if len(values) != count:
                    raise StudyError(
                        f"{path}: '{key}' has {count} rows, but '{label_key}' has {len(values)}. "
                        "Save one label for each image."
                    )
                classes = _classes(path, label_key, values.reshape(count, -1))
                named = ((f"{prefix}{number}", names) for number, names in enumerate(classes))
                labels |= {image: names for image, names in named if names not in (["nan"], [""])}
    return labels


def _classes(path: Path, key: str, values: np.ndarray) -> Iterable[list[str]]:
    """Each row's class names. `values` is (images, 1) labels, or (images, classes) flags."""
    if values.shape[1] == 1:
        return ([v.decode() if isinstance(v, bytes) else str(v)] for v in values[:, 0].tolist())
    if not np.isin(values, (0, 1)).all():
        raise StudyError(f"{path}: '{key}' has several columns, so it may hold only 0 and 1.")
    return ([str(column) for column in np.flatnonzero(row)] for row in values)


def _is_npz(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


@contextmanager
def open_arrays(path: Path, scratch: Path) -> Iterator[h5py.File]:
    """Open the file as a mapping of arrays. A gzipped one is unpacked in the folder `scratch`."""
    if path.suffix.lower() != ".gz":
        with np.load(path) if _is_npz(path) else h5py.File(path) as arrays:
            yield arrays
        return
    # HDF5 needs random access, which gzip lacks. The temporary file has no name, so it disappears
    # even if the process is killed.
    scratch.mkdir(parents=True, exist_ok=True)
    with gzip.open(path) as packed, tempfile.TemporaryFile(dir=scratch) as unpacked:
        shutil.copyfileobj(packed, unpacked, 1 << 20)
        with h5py.File(unpacked) as arrays:
            yield arrays


def _image_keys(path: Path, keys: Iterable[str]) -> dict[str, str]:
    """The names of the arrays that hold images, each with the prefix of its images' names."""
    matches = filter(None, map(_IMAGE_KEY.fullmatch, sorted(keys)))
    found = {match[0]: f"{part}/" if (part := match[1] or match[2]) else "" for match in matches}
    if not found:
        raise StudyError(
            f"{path}: no array of images among {listing(keys)}. "
            "Name it `images` or `x`, or one per split, such as `train_images`."
        )
    return found


def _check_shape(path: Path, key: str, shape: tuple[int, ...]) -> None:
    if not (len(shape) == 3 or (len(shape) == 4 and shape[3] in (1, 3, 4))):
        raise StudyError(
            f"{path}: '{key}' has the shape {shape}. Save it as (images, height, width), "
            "or with a last axis of 1, 3 or 4 channels."
        )


def _hdf5_rows(path: Path, key: str, array: h5py.Dataset) -> Iterator[np.ndarray]:
    _check_shape(path, key, array.shape)
    for start in range(0, len(array), _ROWS_PER_READ):
        yield from array[start : start + _ROWS_PER_READ]


def _npz_rows(path: Path, key: str) -> Iterator[np.ndarray]:
    # np.load would hold the whole array, which is 13 GB for the largest MedMNIST set.
    with _npz_member(path, key) as (file, (shape, column_major, dtype)):
        _check_shape(path, key, shape)
        if column_major:
            raise StudyError(f"{path}: save '{key}' in row-major order (np.ascontiguousarray).")
        for _ in range(shape[0]):
            data = file.read(int(np.prod(shape[1:])) * dtype.itemsize)
            yield np.frombuffer(data, dtype).reshape(shape[1:])


def _npz_length(path: Path, key: str) -> int:
    with _npz_member(path, key) as (_, (shape, _, _)):
        return shape[0]


@contextmanager
def _npz_member(path: Path, key: str) -> Iterator[tuple[IO[bytes], _NpyHeader]]:
    """The array's file, open at its first value, and its header."""
    with zipfile.ZipFile(path) as archive, archive.open(f"{key}.npy") as file:
        np.lib.format.read_magic(file)
        yield file, np.lib.format.read_array_header_1_0(file)
