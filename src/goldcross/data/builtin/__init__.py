"""Data sets that goldcross fetches itself. Each YAML file here describes one.

What a file says reaches jobs as settings, so a new prompt or mirror counts as no change of code.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Formatter

import yaml

from goldcross.base.files import Settings

BUILTINS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


@dataclass(frozen=True)
class Copy:
    """One place to fetch a file from."""

    url: str
    name: str
    algorithm: str
    checksum: str
    bytes: int | None


@dataclass(frozen=True)
class Download:
    name: str  # Of its folder. A mirror's file may have another name, and another format.
    copies: list[Copy]
    most_bytes: int


@dataclass(frozen=True)
class Builtin:
    credit: str
    reader: str
    images: int
    pool: int  # The images outside any official held-out split.
    test: int  # About so many, where the split is ours.
    layout: Settings
    settings: Settings
    question: Settings  # The templates, prompts and covers that its labelers share.
    labelers: list[str]  # The first is the default.
    files: list[list[Settings]]  # Each is a list of forms of one file.
    mirrors: list[str] = field(default_factory=list)  # Filled in from a form's fields.
    caveat: str = ""  # A flaw of the official data, which the report repeats.
    channels: int = 3
    unpacked_bytes: int = 0

    def downloads(self, size: int | None = None) -> list[Download]:
        """Where images come in several sizes, `size` picks the smallest that is enough."""
        sides = sorted(forms[0]["side"] for forms in self.files if "side" in forms[0])
        side = next((s for s in sides if size and s >= size), max(sides, default=None))
        return [
            Download(
                name=forms[0]["name"].partition(".")[0],
                copies=[copy for form in forms for copy in self._copies(form)],
                most_bytes=max(map(self._most_bytes, forms)),
            )
            for forms in self.files
            if not size or forms[0].get("side") == side
        ]

    def _copies(self, form: Settings) -> list[Copy]:
        algorithm = "md5" if "md5" in form else "sha256"
        return [
            Copy(url.format_map(form), form["name"], algorithm, form[algorithm], form.get("bytes"))
            for url in self.mirrors
            if all(name in form for _, name, _, _ in Formatter().parse(url) if name)
        ]

    def _most_bytes(self, form: Settings) -> int:
        return form.get("bytes") or self.images * form["side"] ** 2 * self.channels


@cache
def load_builtin(name: str) -> Builtin:
    described = yaml.safe_load(BUILTINS[name].read_bytes())
    forms = [file if isinstance(file, list) else [file] for file in described["files"]]
    return Builtin(**described | {"files": forms})
