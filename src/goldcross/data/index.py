"""List a source's images with a hash of each, which is cached between runs."""

import hashlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from goldcross.data.sources import Content, list_files, read_file, readable
from goldcross.errors import StudyError, listing
from goldcross.files import Location, fingerprint, read_json, write_json
from goldcross.jobs import progress

Index = dict[str, int]


def digest(content: Content) -> int:
    if isinstance(content, np.ndarray):
        content = f"{content.shape}{content.dtype}".encode() + content.tobytes()
    return int.from_bytes(hashlib.sha256(content).digest()[:8])


def hash_cache(resources: Location) -> Path:
    return Path(resources, "hashes")


def write_index(source: Location, output: Location, *, expected: str | None) -> None:
    index = index_images(source, hash_cache(Path(output).parents[1]))
    if expected not in (None, fingerprint(index)):
        raise StudyError(f"{source}: has changed since this run began. Run again.")
    write_json(output, index)


def index_images(source: Location, cache: Location) -> Index:
    def hash_images(name: str, path: Path) -> list[tuple[str, int]]:
        return [(image, digest(content)) for image, content in read_file(name, path)]

    hashed = _hash_files(Path(source), list_files(Path(source)), hash_images, cache)
    pairs = [pair for pairs in hashed.values() for pair in pairs]
    index = dict(pairs)
    if not index:
        raise StudyError(f"{source}: holds no images. Point `images` at the folder that does.")
    if len(index) < len(pairs):
        twice = (name for name, count in Counter(name for name, _ in pairs).items() if count > 1)
        raise StudyError(f"{source}: holds {listing(twice)} twice. Pack the archive again.")
    return index


def fingerprint_folder(folder: Path, cache: Location) -> str:
    def hash_file(_name: str, path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    files = {path.name: path for path in visible if path.is_file() and path.suffix != ".md"}
    return fingerprint(_hash_files(folder, files, hash_file, cache))


def _hash_files(
    source: Path, files: dict[str, Path], hash_file: Callable[[str, Path], Any], cache: Location
) -> dict[str, Any]:
    cache_file = Path(cache) / f"{fingerprint(str(source.resolve()))}.json"
    try:
        known = read_json(cache_file)
    except (FileNotFoundError, ValueError):
        known = {}
    current = {}
    for name, path in progress(files.items(), len(files), f"Hashing {source}, file"):
        with readable(path):
            status = path.stat()
        # The change time also moves when a tool puts the old modification time back.
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        unchanged = name in known and known[name][0] == stamp
        current[name] = known[name] if unchanged else [stamp, hash_file(name, path)]
    if current != known:
        write_json(cache_file, current)
    return {name: hashed for name, (_, hashed) in current.items()}
