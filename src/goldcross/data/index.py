"""List a source's images with a hash of each, which is cached between runs."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError, listing
from goldcross.base.files import Location, checksum, read_json, write_json
from goldcross.base.fingerprints import fingerprint
from goldcross.base.logs import log, progress
from goldcross.base.records import plain
from goldcross.data.arrays import ARRAY_SUFFIXES
from goldcross.data.dicom import identity_of, is_dicom
from goldcross.data.sources import PICTURE_SUFFIXES, Content, Refusal, Source, readable

Index = dict[str, int]  # Each image's digest, by its name.

REFUSED = 0  # The digest of a file that is refused without being read.
_SLOW_FILE_BYTES = 10**9
_CACHE_VERSION = 2  # Raise it when files that were refused become readable.


def digest(content: Content) -> int:
    """A 64-bit hash of a file's bytes, or of an array."""
    if isinstance(content, Refusal):
        return REFUSED
    if isinstance(content, np.ndarray):
        content = f"{content.shape}{content.dtype}".encode() + content.tobytes()
    return int.from_bytes(hashlib.sha256(content).digest()[:8])


def write_index(source: Source, output: Location, *, expected: str | None) -> None:
    """Write the index as JSON. It is an error if its fingerprint is not the `expected` one."""
    index = index_images(source)
    if expected not in (None, fingerprint(index)):
        raise StudyError(f"{source}: has changed since this run began. Run again.")
    write_json(output, index)


def index_images(source: Source) -> Index:
    """Each image's digest. Only the files that have changed since the last call are read."""

    def hash_images(name: str, _path: Path) -> list[tuple[str, int]]:
        return [(image, digest(content)) for image, content in source.read(name)]

    hashed = _hash_files(
        source.path, source.files, hash_images, source.resources, plain(source.layout)
    )
    index: Index = {}
    # An archive may lie beside its own unpacked files.
    twice = [
        image
        for pairs in hashed.values()
        for image, hashed_image in pairs
        if index.setdefault(image, hashed_image) != hashed_image
    ]
    if not index:
        raise StudyError(f"{source}: holds no images. Point `images` at the folder that does.")
    if twice:
        raise StudyError(
            f"{source}: holds {listing(twice, 3)} twice, with different content. Keep one copy."
        )
    return index


def dicom_identities(source: Source, index: Index) -> dict[str, dict[str, str]]:
    """For each DICOM file, its tags that name the patient or the visit."""

    def may_be_dicom(name: str) -> bool:
        return not name.lower().endswith(PICTURE_SUFFIXES + ARRAY_SUFFIXES)

    def read(name: str, _path: Path) -> list[tuple[str, dict[str, str]]]:
        images = source.read(name, may_be_dicom)
        return [(image, identity_of(content)) for image, content in images if is_dicom(content)]

    if not any(map(may_be_dicom, index)):
        return {}
    files = {name: path for name, path in source.files.items() if may_be_dicom(name or path.name)}
    found = _hash_files(source.path, files, read, source.resources, {"read": "identities"})
    return {image: tags for pairs in found.values() for image, tags in pairs}


def cached_checksum(path: Path, resources: Location) -> str:
    """The SHA-256 of a large file, which is read again only after it has changed."""
    return _hash_files(path, {"": path}, lambda *_: checksum(path), resources, "checksum")[""]


def fingerprint_folder(folder: Path, resources: Location) -> str:
    """A fingerprint of the files in a model's folder, without hidden files and Markdown."""
    visible = [*folder.glob("[!.]*"), *folder.glob("[!.]*/config.json")]
    files = {
        path.relative_to(folder).as_posix(): path
        for path in visible
        if path.is_file() and path.suffix != ".md"
    }
    return fingerprint(_hash_files(folder, files, lambda _, path: checksum(path), resources))


def _hash_files[Result](
    source: Path,
    files: dict[str, Path],
    hash_file: Callable[[str, Path], Result],
    resources: Location,
    cache_key: object = None,
) -> dict[str, Result]:
    """The result of `hash_file` for each file, cached until the file changes.

    The results and `cache_key` must be JSON. The key separates different uses of the same `source`.
    """
    key = fingerprint(str(source.resolve()), cache_key, _CACHE_VERSION)
    cache_file = Path(resources, "hashes", f"{key}.json")
    try:
        known = read_json(cache_file)
    except (FileNotFoundError, ValueError):
        known = {}
    current, results = {}, dict[str, Result]()
    for name, path in progress(files.items(), len(files), f"Hashing {source}, file"):
        try:
            status = path.stat()
        except OSError:  # Entering `readable` for each file would take as long as the call itself.
            with readable(path):
                raise
        # The change time also moves when a tool puts the old modification time back.
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        unchanged = name in known and known[name][0] == stamp
        if not unchanged and status.st_size > _SLOW_FILE_BYTES:
            log.info("Hashing %s, once.", path)
        results[name] = known[name][1] if unchanged else hash_file(name, path)
        current[name] = [stamp, results[name]]
    if current != known:
        write_json(cache_file, current)
    return results
