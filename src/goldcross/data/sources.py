"""Read images, in one pass, from a folder, an archive or a file of arrays."""

import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import numpy as np

from goldcross.data.arrays import ARRAY_SUFFIXES, read_array_images
from goldcross.errors import StudyError

Content = bytes | np.ndarray
Wanted = Callable[[str], bool]

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".gif", ".webp")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
CONTAINER_SUFFIXES = ARCHIVE_SUFFIXES + ARRAY_SUFFIXES
# Any other file may be an image that we cannot read, and is never passed over.
_SIDE_FILES = (
    *(".csv", ".tsv", ".csv.gz", ".xlsx", ".xls", ".ods", ".json", ".xml", ".yaml", ".yml"),
    *(".txt", ".md", ".rst", ".pdf", ".docx", ".html", ".log", ".py", ".ipynb", ".sh"),
    *("thumbs.db", "desktop.ini", ":zone.identifier", "readme", "license", "licence", "icon\r"),
)


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def is_container(name: str) -> bool:
    return name.lower().endswith(CONTAINER_SUFFIXES)


def is_side_file(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return any(map(_is_hidden, parts)) or name.lower().endswith(_SIDE_FILES)


def _is_hidden(part: str) -> bool:
    return part == "__MACOSX" or (part.startswith(".") and part != "..")


def list_files(source: Path) -> dict[str, Path]:
    """The images and containers of a source, by the name or name prefix that they give."""
    if not source.is_dir():
        if not is_container(source.name):
            raise StudyError(
                f"{source}: `images` must be a folder, or end in {', '.join(CONTAINER_SUFFIXES)}."
            )
        return {"": source}

    def fail(error: OSError) -> None:
        raise StudyError(f"{error.filename}: cannot open this folder ({error.strerror}).")

    files: dict[str, Path] = {}
    for folder, subfolders, names in os.walk(source, onerror=fail, followlinks=True):
        subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
        prefix = Path(folder).relative_to(source)
        files |= {(prefix / name).as_posix(): Path(folder, name) for name in names}
    return {name: files[name] for name in sorted(files) if not is_side_file(name)}


def read_file(name: str, path: Path, wanted: Wanted = bool) -> Iterator[tuple[str, Content]]:
    """The wanted images of one entry of `list_files`."""
    prefix = f"{name}/" if name else ""
    with readable(path):
        if is_container(path.name):
            for member, content in _members(path, lambda member: wanted(prefix + member)):
                yield prefix + member, content
        elif wanted(name):
            yield name, _image_bytes(path, path.read_bytes)


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except StudyError:
        raise
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error) as e:
        raise StudyError(f"{path}: cannot read this file ({e}). Replace or remove it.") from e


def _members(path: Path, wanted: Wanted) -> Iterator[tuple[str, Content]]:
    if path.name.lower().endswith(ARRAY_SUFFIXES):
        yield from ((name, image) for name, image in read_array_images(path) if wanted(name))
        return
    for raw_name, read in (
        _zip_members(path) if path.suffix.lower() == ".zip" else _tar_members(path)
    ):
        name = PurePosixPath(raw_name.replace("\\", "/")).as_posix().lstrip("/")
        if not is_side_file(name) and wanted(name):
            yield name, _image_bytes(path / name, read)


def _image_bytes(path: Path, read: Callable[[], bytes]) -> bytes:
    if not is_image(path.name):
        raise StudyError(
            f"{path}: not an image that goldcross reads ({', '.join(IMAGE_SUFFIXES)}). "
            "Convert it, or move it out of `images`."
        )
    return read()


def _zip_members(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise StudyError(f"{path}: the archive has a password. Unpack it first.")
            if not member.is_dir():
                yield member.filename, lambda: archive.read(member)  # noqa: B023


def _tar_members(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.issym() or member.islnk():
                raise StudyError(f"{path}: '{member.name}' is a link. Unpack the archive first.")
            if file := archive.extractfile(member):
                yield member.name, file.read
