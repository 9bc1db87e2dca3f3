"""Read files, and write them so that each appears whole or not at all."""

import errno
import hashlib
import json
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from goldcross.base.errors import StudyError

Location = str | Path

RUN_VARIABLE = "GOLDCROSS_RUN"  # The environment variable that names the run a job belongs to.
PARTIAL = ".partial-"  # The start of the name of a folder that holds an unfinished output.
MAKE_ROOM = "Free some disk, or move the cache with `--config resources=FOLDER`."
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@contextmanager
def atomic(path: Location, *, durable: bool = False) -> Iterator[Path]:
    """Yield a temporary path for a file or folder, and rename it to `path` on success.

    After a power cut the old file may be back, unless the renaming is made `durable`.
    """
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    prefix = f"{PARTIAL}{os.environ.get(RUN_VARIABLE, 'none')}-"
    with tempfile.TemporaryDirectory(prefix=prefix, dir=final.parent) as folder:
        partial = Path(folder) / final.name
        yield partial
        # Without this, a power cut could leave an empty file under the final name.
        for written in filter(Path.is_file, Path(folder).rglob("*")):
            with written.open("rb") as file:
                os.fsync(file)
        if final.is_dir():  # Deleting it in place could leave half of it under the final name.
            final.rename(Path(folder, f"{final.name}.old"))
        partial.replace(final)
    if durable:
        descriptor = os.open(final.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def intact(path: Location) -> Iterator[None]:
    """Turn a failure to read an earlier job's file into an error that says how to mend it."""
    try:
        yield
    except (StudyError, FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:  # Each format has errors of its own.
        raise StudyError(
            f"{path}: is damaged ({error}). Delete it and run again, and it is made anew."
        ) from error


def free_bytes(path: Path) -> int:
    """The free space on the disk where `path` is, or will be."""
    return shutil.disk_usage(next(p for p in (path, *path.absolute().parents) if p.exists())).free


def is_disk_full(error: BaseException) -> bool:
    """This looks at the message, since libraries in other languages raise no OSError."""
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT))


def require_room(path: Path, needed: int) -> None:
    if needed > (free := free_bytes(path)):
        raise StudyError(
            f"{path}: needs {byte_size(needed)}, but {byte_size(free)} is free. {MAKE_ROOM}"
        )


def byte_size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{math.ceil(count / 1e6)} MB"


def write_text(path: Location, text: str, encoding: str = "utf-8") -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding)


def escape_formula(text: str) -> str:
    """A leading ' keeps a spreadsheet from running a name as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_json(path: Location, content: object) -> None:
    write_text(path, json.dumps(content, indent=1) + "\n")


def read_json(path: Location) -> Any:
    with intact(path):
        return json.loads(Path(path).read_bytes())


def write_arrays(path: Location, **arrays: Any) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def write_compressed_arrays(path: Location, **arrays: Any) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def read_arrays(path: Location) -> dict[str, np.ndarray]:
    with intact(path), np.load(path) as archive:
        return dict(archive)


def map_array(path: Location) -> np.ndarray:
    """Open a .npy file without reading it into memory."""
    with intact(path):
        return np.load(path, mmap_mode="r")


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        total = hashlib.new(algorithm, usedforsecurity=False)
        return hashlib.file_digest(file, lambda: total).hexdigest()
