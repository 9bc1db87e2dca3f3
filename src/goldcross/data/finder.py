"""Find the image that each row of a table means, and never another."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from goldcross.data.names import key, split_named
from goldcross.data.sources import IMAGE_SUFFIXES

Folders = tuple[str, ...]

_UPLOAD = re.compile(r"/data/upload/(?:\d+/)?[0-9a-f]{8}-([^/]+)$")  # Label Studio's.
_LEVELS_COMPARED = 2  # Above these, a path may differ just because the data has moved.


@dataclass(frozen=True)
class Match:
    images: list[str]  # None, one, or several if the id is ambiguous.
    above: Folders = ()  # The id's folders that lie above the folder of the images.


class ImageFinder:
    """An id may have more folders than the image's name or fewer, and may lack its extension.

    `root` is the folder or archive that holds the images. Files with equal `digests` are one
    picture, so an id that fits several of them is not ambiguous.
    """

    def __init__(
        self, images: Iterable[str], root: Path | None = None, digests: Mapping[str, int] = {}
    ) -> None:
        self._images, self._digests = dict.fromkeys(images), digests
        self.root = root.resolve() if root else None

    def match(self, wanted: str, *, zeros_lost: bool = False) -> Match:
        if wanted in self._images:
            return Match([wanted])
        if upload := _UPLOAD.search(wanted):
            return Match(self._one_picture(self._uploaded.get(parse(unquote(upload[1]))[1], [])))
        folders, stem, suffix = parse(_without_url(wanted))
        stems = [stem]
        if not suffix and (stem,) not in self._ends and (number := key(stem)).isdecimal():
            # A spreadsheet turns 007 into 7, and pandas turns 7 into 7.0.
            stems = self._padded.get(int(number), []) if zeros_lost else [number]
        for start in range(len(folders) + 1):
            # Folders may be left over only where the rest is the image's whole name.
            paths = self._wholes if start else self._ends
            ends = [(*folders[start:], own) for own in stems]
            for wanted_suffix in ((suffix,), ()):
                if found := [paths[end] for e in ends if (end := (*e, *wanted_suffix)) in paths]:
                    images = found[0] if len(found) == 1 else [own[0] for own in found]
                    return Match(self._one_picture(images), folders[:start])
        return Match([])

    def foreign(self, matches: Iterable[Match]) -> set[Folders]:
        """Of the folders above the images that these ids give, those that are not our own."""
        images: dict[Folders, list[str]] = defaultdict(list)
        for match in matches:
            if match.above:
                images[match.above] += match.images[:1]
        ours = self._root_folders
        shared = {above: _common_end(above, ours) for above in images}
        best = max(shared.values(), default=0)
        foreign = {above for above, count in shared.items() if count < min(best, len(above))}
        foreign |= {above for above in shared if self._is_elsewhere(above, shared[above])}
        # Several folders cannot all be ours, unless they were poured into one. Only long names
        # are sure not to have clashed then.
        if not best and len({above[-1] for above in images}) > 1:
            foreign |= {above for above in images if not all(map(_is_distinctive, images[above]))}
        return foreign

    def _is_elsewhere(self, above: Folders, shared: int) -> bool:
        """Whether the first folder that differs exists beside ours, or is named like it."""
        if not self.root or shared >= min(len(above), _LEVELS_COMPARED, len(self.root.parents)):
            return False
        theirs, ours = above[-1 - shared], self._root_folders[-1 - shared]
        both_splits = split_named(theirs) and split_named(ours)
        if both_splits and split_named(theirs) == split_named(ours):
            return False
        alike = SequenceMatcher(None, theirs, ours).ratio() >= 0.7 and not (
            ours.startswith(theirs) or theirs.startswith(ours)
        )
        return bool(both_splits) or alike or theirs in self._folders_beside[shared]

    @cached_property
    def _root_folders(self) -> Folders:
        if not self.root:
            return ()
        name = self.root.name if self.root.is_dir() else self.root.name.partition(".")[0]
        return tuple(map(_fold, (*self.root.parent.parts[1:], name)))

    @cached_property
    def _folders_beside(self) -> list[set[str]]:
        """By level above the images. A folder within theirs counts as beside them."""
        assert self.root
        levels = [[self.root, self.root.parent], self.root.parents[1:2]]
        return [{_fold(path.name) for one in own for path in one.glob("*/")} for own in levels]

    def _one_picture(self, images: list[str]) -> list[str]:
        first = self._digests.get(images[0]) if len(images) > 1 else None
        same = first and all(self._digests.get(image) == first for image in images)
        return [min(images, key=lambda image: (len(image), image))] if same else images

    @cached_property
    def _parsed(self) -> dict[str, tuple[Folders, str, str]]:
        return {image: parse(image) for image in self._images}

    @cached_property
    def _ends(self) -> dict[Folders, list[str]]:
        """Images by every end of their path, with and without the extension."""
        ends = defaultdict(list)
        for image, (folders, stem, suffix) in self._parsed.items():
            for start in range(len(folders) + 1):
                ends[*folders[start:], stem].append(image)
                ends[*folders[start:], stem, suffix].append(image)
        return dict(ends)

    @cached_property
    def _wholes(self) -> dict[Folders, list[str]]:
        wholes = defaultdict(list)
        for image, (folders, stem, suffix) in self._parsed.items():
            wholes[*folders, stem].append(image)
            wholes[*folders, stem, suffix].append(image)
        return dict(wholes)

    @cached_property
    def _padded(self) -> dict[int, list[str]]:
        stems = defaultdict(list)
        for stem in {stem for _, stem, _ in self._parsed.values() if stem.isdecimal()}:
            stems[int(stem)].append(stem)
        return dict(stems)

    @cached_property
    def _uploaded(self) -> dict[str, list[str]]:
        """Label Studio replaces spaces in an uploaded file's name, and drops other signs."""
        images = defaultdict(list)
        for image, (_, stem, _) in self._parsed.items():
            images[re.sub(r"[^-\w.]", "", stem.replace(" ", "_"))].append(image)
        return dict(images)


def parse(path: str) -> tuple[Folders, str, str]:
    """Folders, stem and extension, whatever the case and the kind of slash."""
    parts = _fold(path).replace("\\", "/").split("/")
    *folders, name = [part for part in parts if part not in ("", ".", "..")] or [""]
    stem, dot, suffix = name.rpartition(".")
    if dot + suffix in IMAGE_SUFFIXES:
        return tuple(folders), stem, f"/{suffix}"  # The slash keeps it apart from any stem.
    return tuple(folders), name, ""


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _without_url(wanted: str) -> str:
    if "://" not in wanted and "/?d=" not in wanted:
        return wanted
    url = urlsplit(wanted.replace("[", "%5B").replace("]", "%5D"))
    return parse_qs(url.query.replace("+", "%2B")).get("d", [unquote(url.path)])[0]


def _common_end(first: Folders, second: Folders) -> int:
    pairs = list(zip(first[::-1], second[::-1], strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _is_distinctive(image: str) -> bool:
    return len(re.findall(r"\d", parse(image)[1])) >= 6
