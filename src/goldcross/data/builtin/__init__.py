"""The data sets that goldcross downloads itself. Each YAML file here describes one.

To add a data set that comes as arrays, or as archives with a folder per class, add a YAML file with
the fields of `Builtin`. Only official label tables need code as well: a reader in `readers.py`.

Jobs get these values as settings, so editing a prompt or a mirror is not a change of code.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Formatter
from typing import TypedDict

import yaml

from goldcross.data.settings import Layout
from goldcross.data.splits import DEFAULT_SHARES

BUILTINS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


@dataclass(frozen=True)
class Copy:
    """One address to fetch a file from, and how to verify what arrives."""

    url: str
    name: str
    algorithm: str
    checksum: str
    bytes: int | None


@dataclass(frozen=True)
class Download:
    """One file to fetch, from the first of its copies that works."""

    name: str  # Of its folder. A mirror's file may have another name, and another format.
    copies: list[Copy]
    most_bytes: int


class FileEntry(TypedDict, total=False):
    """A file in the YAML. It may have further keys, to fill in the addresses of the mirrors."""

    name: str
    md5: str  # Give either this or `sha256`.
    sha256: str
    bytes: int  # It may be left out if `side` is given.
    side: int  # In pixels, where the images come in several sizes.


class DataDefaults(TypedDict, total=False):
    """Keys of a data set in a study file. They apply where the study does not set them."""

    classes: list[str] | dict[str, str]
    task: str
    split: dict[str, float]
    size: int
    augment: list[str]


class LabelerDefaults(TypedDict, total=False):
    """Keys of a labeler in a study file. They apply to each model that has no prompts."""

    templates: list[str]
    prompts: dict[str, str | list[str]]
    covers: dict[str, list[str]]


@dataclass(frozen=True)
class Builtin:
    """The keys of a YAML file. `load_builtin` fills in `pool`, `test` and `layout` if it must."""

    credit: str  # Who made and labelled the data, and its licence. Every report repeats it.
    images: int  # How many labelled images there are.
    pool: int  # How many of them are outside any official held-out split.
    test: int  # How many are test images. It is an estimate if goldcross draws the split.
    layout: Layout
    question: LabelerDefaults
    # Each file is one entry, or a list of entries where the mirrors pack it differently.
    files: list[list[FileEntry]]
    mirrors: list[str] = field(default_factory=list)  # Addresses with fields, such as `{name}`.
    reader: str | None = None  # None reads the labels from the arrays or the class folders.
    settings: DataDefaults = field(default_factory=DataDefaults)
    labelers: list[str] = field(default_factory=lambda: ["siglip"])  # The first is the default.
    caveat: str = ""  # A note on the official data, which the report repeats.
    caution: str = ""  # Why scores on it may be too high. The model card repeats this too.
    channels: int = 3
    unpacked_bytes: int = 0  # The scratch space that reading its largest file takes.

    def downloads(self, size: int | None = None) -> list[Download]:
        """The files to fetch. Of several image sizes, `size` picks the smallest that is enough."""
        sides = sorted(entries[0]["side"] for entries in self.files if "side" in entries[0])
        side = next((s for s in sides if size and s >= size), max(sides, default=None))
        return [
            Download(
                name=entries[0]["name"].partition(".")[0],
                copies=[copy for entry in entries for copy in self._copies(entry)],
                most_bytes=max(map(self._most_bytes, entries)),
            )
            for entries in self.files
            if not size or entries[0].get("side") == side
        ]

    def _copies(self, entry: FileEntry) -> list[Copy]:
        """A copy on each mirror for whose address the entry has all the fields."""
        return [
            Copy(url.format_map(entry), entry["name"], *_checksum(entry), entry.get("bytes"))
            for url in self.mirrors
            if all(name in entry for _, name, _, _ in Formatter().parse(url) if name)
        ]

    def _most_bytes(self, entry: FileEntry) -> int:
        return entry.get("bytes") or self.images * entry["side"] ** 2 * self.channels


@cache
def load_builtin(name: str) -> Builtin:
    keys = yaml.safe_load(BUILTINS[name].read_bytes())
    files = keys["files"] = [file if isinstance(file, list) else [file] for file in keys["files"]]
    keys["layout"] = Layout(**keys["layout"]) if "layout" in keys else _default_layout(files)
    keys.setdefault("pool", keys["images"])
    keys.setdefault("test", round(DEFAULT_SHARES["test"] * keys["images"]))
    return Builtin(**keys)


def _checksum(entry: FileEntry) -> tuple[str, str]:
    return ("md5", entry["md5"]) if "md5" in entry else ("sha256", entry["sha256"])


def _default_layout(files: list[list[FileEntry]]) -> Layout:
    """Every file holds images, and an image is named by its file and its place in that file."""
    names = "|".join(re.escape(entry["name"]) for entries in files for entry in entries)
    return Layout(files=names, names=f"(?:^|/)((?:{names})/.+)")
