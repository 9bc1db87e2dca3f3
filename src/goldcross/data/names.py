"""Match names as people write them: of classes, columns and images."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from goldcross.data.sources import IMAGE_SUFFIXES
from goldcross.errors import StudyError, listing

_NEGATIVE = re.compile(
    r"(normal|benign|harmless|healthy|control|other|negative|neg|absent|false|not?)\b"
    r"|non|un(infected|affected)|-\d|.*-$"
)
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """The same for `No Finding` and `no_finding`, and for `1` and a spreadsheet's `1.0`."""
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def negative_first(names: Iterable[str]) -> list[str]:
    """Move names such as `normal` to the front, since the last of two is the positive one."""
    return sorted(names, key=lambda name: not _NEGATIVE.match(key(name)))


def in_class_order(names: Iterable[str]) -> list[str]:
    def natural(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), key(name))

    return negative_first(sorted(names, key=natural))


class ImageFinder:
    """Finds the image that a table's id means, with or without its folders and extension."""

    def __init__(self, images: Iterable[str], *, zeros_lost: bool = False) -> None:
        self._images, self._zeros_lost = dict.fromkeys(images), zeros_lost

    @cached_property
    def _by_stem(self) -> dict[str, list[tuple[str, list[str], str]]]:
        entries = defaultdict(list)
        for image in self._images:
            folders, stem, suffix = _parse(image)
            entries[stem].append((image, folders, suffix))
        return entries

    @cached_property
    def _width(self) -> int:
        widths = {len(stem) for stem in self._by_stem if stem.isdecimal()}
        return widths.pop() if self._zeros_lost and len(widths) == 1 else 0

    def find(self, wanted: str) -> str | None:
        if wanted in self._images:
            return wanted
        folders, stem, suffix = _parse(wanted)
        if not suffix and stem not in self._by_stem and key(stem).isdecimal():
            # A spreadsheet turns 007 into 7, or 7.0. Where all numbers are as long, that is 007.
            stem = key(stem).zfill(self._width)
        found = self._by_stem.get(stem, [])
        if len(found) > 1:
            found = [entry for entry in found if entry[2] == suffix] or found
        # One path must end in the other: `a/1.png` is never `b/1.png`.
        names = [
            image
            for image, theirs, _ in found
            if all(a == b for a, b in zip(folders[::-1], theirs[::-1], strict=False))
        ]
        if len(names) > 1:
            raise StudyError(
                f"'{wanted}' could be {listing(names, 3)}. Give its folder and extension."
            )
        return names[0] if names else None


def _parse(path: str) -> tuple[list[str], str, str]:
    text = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    *folders, name = [part for part in text.split("/") if part not in ("", ".", "..")] or [""]
    stem, dot, suffix = name.rpartition(".")
    if dot + suffix in IMAGE_SUFFIXES:
        return folders, stem, suffix
    return folders, name, ""
