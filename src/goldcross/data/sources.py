"""Read images, in one pass, from folders, archives and files of arrays."""

import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.files import MAKE_ROOM, Location, is_disk_full
from goldcross.data.arrays import ARRAY_SUFFIXES, read_array_images
from goldcross.data.dicom import HEADER_BYTES, is_dicom
from goldcross.data.settings import Layout


@dataclass(frozen=True)
class Refusal:
    """Takes the place of a file's content if the file is too large, or of the wrong kind."""

    problem: str


type Content = bytes | np.ndarray | Refusal
Wanted = Callable[[str], bool]
Opener = Callable[[], IO[bytes]]

MAX_FILE_BYTES = 500 * 10**6
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".gif", ".webp")
IMAGE_SUFFIXES = (*PICTURE_SUFFIXES, ".dcm", ".dicom", ".ima")
_SLIDE_SUFFIXES = (".svs", ".ndpi", ".mrxs", ".scn", ".bif", ".vms", ".vsi", ".czi", ".isyntax")
_VOLUME_SUFFIXES = (".nii", ".nii.gz", ".nrrd", ".mha", ".mhd", ".mgz", ".mnc")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
CONTAINER_SUFFIXES = ARCHIVE_SUFFIXES + ARRAY_SUFFIXES
# Files that are skipped. Any other file may be an image in an unknown format, so it is reported.
_SIDE_FILES = (
    *(".csv", ".tsv", ".csv.gz", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".json", ".xml", ".yaml", ".yml"),
    *(".txt", ".md", ".rst", ".pdf", ".docx", ".html", ".log", ".py", ".ipynb", ".sh"),
    *("thumbs.db", "desktop.ini", ":zone.identifier", "readme", "license", "licence", "icon\r"),
    *("dicomdir", ".lnk", ".tmp", ".bak", "~"),
)


class Source:
    """The files that hold a data set's images.

    `paths` is a folder, an archive or a file of arrays. For a download it is a list of stamp files,
    each in the folder of one downloaded file. `resources` is the folder for caches and unpacked
    files. Only a built-in data set has a `layout`.
    """

    def __init__(
        self, paths: Location | list[Path], resources: Location, layout: Layout | None = None
    ) -> None:
        self.downloaded = isinstance(paths, list)
        self._paths = [Path(p).parent for p in paths] if isinstance(paths, list) else [Path(paths)]
        self.path = Path(os.path.commonpath(self._paths))
        self.resources, self.layout = Path(resources).expanduser(), layout

    def __str__(self) -> str:
        return str(self.path)

    @cached_property
    def files(self) -> dict[str, Path]:
        """The image files, archives and files of arrays, by their path within the source."""
        if self.layout:
            return self.matching(self.layout.files)
        if self.path.is_dir():
            return {name: path for name, path in self._listing.items() if not is_side_file(name)}
        if not (is_container(self.path.name) or is_side_file(self.path.name)):
            return {self.path.name: self.path}
        if not is_container(self.path.name):
            raise StudyError(
                f"{self}: `images` must be a folder, or end in {', '.join(CONTAINER_SUFFIXES)}."
            )
        return {"": self.path}

    def matching(self, pattern: str) -> dict[str, Path]:
        """The files whose whole name matches. A `.gz` is left out if it is there unpacked too."""
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        found = {name: path for name, path in self._listing.items() if matches(path.name)}
        packed = {f"{name}.gz" for name in found}
        return {name: path for name, path in found.items() if name not in packed}

    def read(self, name: str, wanted: Wanted = bool) -> Iterator[tuple[str, Content]]:
        """Yield (image name, content) for the `wanted` images in `files[name]`."""
        path, prefix = self.files[name], f"{name}/" if name else ""

        def is_wanted(member: str) -> bool:
            image = self.image_name(prefix + member)
            return bool(image) and wanted(image)

        with readable(path):
            if is_container(path.name):
                for member, content in _members(path, is_wanted, self.resources):
                    yield self.image_name(prefix + member), content
            elif wanted(image := self.image_name(name)):
                yield image, _image_bytes(name, path.stat().st_size, lambda: path.open("rb"))

    def content(self, image: str) -> Content | None:
        """One image of the user's own, or None if it is gone. An archive is searched for it."""
        holders = ["", *(str(folder) for folder in PurePosixPath(image).parents), image]
        for name in filter(self.files.__contains__, holders):
            for _, content in self.read(name, image.__eq__):
                return content
        return None

    def image_name(self, place: str) -> str:
        """The name of the image at this path. It is empty if the layout has no such image."""
        if not self.layout:
            return place
        found = re.search(self.layout.names, place, re.IGNORECASE)
        return "".join(found.groups()) if found else ""

    @cached_property
    def _listing(self) -> dict[str, Path]:
        def fail(error: OSError) -> None:
            raise StudyError(f"{error.filename}: cannot open this folder ({error.strerror}).")

        if self.path.is_file():
            return {self.path.name: self.path}
        files: dict[str, Path] = {}
        for path in self._paths:
            for folder, subfolders, names in os.walk(path, onerror=fail, followlinks=True):
                subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
                prefix = "".join(f"{part}/" for part in Path(folder).relative_to(self.path).parts)
                files |= {prefix + name: Path(folder, name) for name in names}
        return dict(sorted(files.items()))


def is_container(name: str) -> bool:
    """Whether the file is an archive or a file of arrays."""
    return name.lower().endswith(CONTAINER_SUFFIXES)


def is_side_file(name: str) -> bool:
    """Whether the file is a table, a document or a hidden file, and so is not an image."""
    return any(map(_is_hidden, name.split("/"))) or name.lower().endswith(_SIDE_FILES)


def _is_hidden(part: str) -> bool:
    return part in ("__MACOSX", "@eaDir", "$RECYCLE.BIN") or (
        part.startswith((".", "~$")) and part not in (".", "..")
    )


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Turn the errors of reading this file into a StudyError that names it."""
    try:
        yield
    except StudyError:
        raise
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error) as e:
        if is_disk_full(e):
            raise StudyError(f"{path}: no room to unpack it. {MAKE_ROOM}") from e
        raise StudyError(f"{path}: cannot read this file ({e}). Replace or remove it.") from e


def _members(path: Path, wanted: Wanted, scratch: Path) -> Iterator[tuple[str, Content]]:
    if path.name.lower().endswith(ARRAY_SUFFIXES):
        images = read_array_images(path, scratch)
        yield from ((name, image) for name, image in images if wanted(name))
        return
    for raw_name, size, opener in (
        _zip_members(path) if path.suffix.lower() == ".zip" else _tar_members(path)
    ):
        name = PurePosixPath(raw_name.replace("\\", "/")).as_posix().lstrip("/")
        if not is_side_file(name) and wanted(name):
            yield name, _image_bytes(name, size, opener)


def _image_bytes(name: str, size: int, opener: Opener) -> bytes | Refusal:
    if name.lower().endswith(_SLIDE_SUFFIXES):
        return Refusal("is a whole-slide image. Cut it into tiles, and give those.")
    if name.lower().endswith(_VOLUME_SUFFIXES):
        return Refusal("is a 3-D volume. Save the slices that you mean as images.")
    if size > MAX_FILE_BYTES:
        return Refusal(f"is larger than {MAX_FILE_BYTES // 10**6} MB. Shrink or tile it.")
    with opener() as file:
        start = file.read(HEADER_BYTES)  # Scanners give DICOM files any name.
        if name.lower().endswith(IMAGE_SUFFIXES) or is_dicom(start):
            return start + file.read()
    return Refusal(
        f"is not an image that goldcross reads ({', '.join(IMAGE_SUFFIXES)}). "
        "Convert it, or move it out of `images`."
    )


def _zip_members(path: Path) -> Iterator[tuple[str, int, Opener]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise StudyError(f"{path}: the archive has a password. Unpack it first.")
            if not member.is_dir():
                yield member.filename, member.file_size, partial(archive.open, member)


def _tar_members(path: Path) -> Iterator[tuple[str, int, Opener]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.issym() or member.islnk():
                raise StudyError(f"{path}: '{member.name}' is a link. Unpack the archive first.")
            if file := archive.extractfile(member):
                yield member.name, member.size, lambda: file
