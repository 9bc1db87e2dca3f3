"""Match the ids in a table to images. An id that could mean another image matches nothing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from goldcross.data.names import key, split_named
from goldcross.data.sources import IMAGE_SUFFIXES

Folders = tuple[str, ...]

_LABEL_STUDIO_UPLOAD = re.compile(r"/data/upload/(?:\d+/)?[0-9a-f]{8}-([^/]+)$")
# How many folders above the images must agree. Higher ones may differ because the data has moved.
_LEVELS_COMPARED = 2


class ParsedPath(NamedTuple):
    folders: Folders
    stem: str
    suffix: str  # Such as `/png`, so that it cannot equal a stem. Empty if it is not an image's.


@dataclass(frozen=True)
class Match:
    images: list[str]  # None, one, or several if the id is ambiguous.
    above: Folders = ()  # The id's folders that lie above the folder of the images.


class ImageFinder:
    """Looks up images by id. An id may have more or fewer folders, and may lack the extension.

    `root` is the folder or archive that holds the images. Files with equal `digests` are one
    picture, so an id that fits several of them is not ambiguous.
    """

    def __init__(
        self, images: Iterable[str], root: Path | None = None, digests: Mapping[str, int] = {}
    ) -> None:
        self._images, self._digests = dict.fromkeys(images), digests
        self.root = root.resolve() if root else None

    def match(self, wanted: str, *, zeros_lost: bool = False) -> Match:
        """The images that the id `wanted` may mean. With `zeros_lost`, 7 also matches 007."""
        if wanted in self._images:
            return Match([wanted])
        if upload := _LABEL_STUDIO_UPLOAD.search(wanted):
            return Match(
                self._merge_identical(
                    self._by_uploaded_name.get(parse(unquote(upload[1])).stem, [])
                )
            )
        folders, stem, suffix = parse(_without_url(wanted))
        stems = [stem]
        if not suffix and (stem,) not in self._by_path_end and (number := key(stem)).isdecimal():
            # A spreadsheet turns 007 into 7, and pandas turns 7 into 7.0.
            stems = self._stems_by_number.get(int(number), []) if zeros_lost else [number]
        for start in range(len(folders) + 1):
            # The id's first folders may be dropped only if the rest is an image's whole path.
            paths = self._by_whole_path if start else self._by_path_end
            ends = [(*folders[start:], candidate) for candidate in stems]
            for wanted_suffix in ((suffix,), ()):
                if found := [paths[end] for e in ends if (end := (*e, *wanted_suffix)) in paths]:
                    images = found[0] if len(found) == 1 else [names[0] for names in found]
                    return Match(self._merge_identical(images), folders[:start])
        return Match([])

    def foreign_folders(self, matches: Iterable[Match]) -> set[Folders]:
        """The values of `Match.above` that lead to other images than those in `root`.

        A table may cover several sites that use the same file names. The row for `site_b/1.png`
        must not label `1.png` in the folder `site_a`.
        """
        images: dict[Folders, list[str]] = defaultdict(list)
        for match in matches:
            if match.above:
                images[match.above] += match.images[:1]
        ours = self._root_folders
        shared = {above: common_end(above, ours) for above in images}
        best = max(shared.values(), default=0)
        foreign = {above for above, count in shared.items() if count < min(best, len(above))}
        foreign |= {above for above in shared if self._is_elsewhere(above, shared[above])}
        # Ids from several folders can all be ours only if those folders were merged. Short file
        # names may have clashed in such a merge, so only long ones are trusted.
        if not best and len({above[-1] for above in images}) > 1:
            foreign |= {above for above in images if not all(map(_is_distinctive, images[above]))}
        return foreign

    def _is_elsewhere(self, above: Folders, shared: int) -> bool:
        """Whether the id's path leads to a sibling of our folder, rather than to its old place.

        That is so if the lowest folder that differs exists beside ours, or has a similar name.
        """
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
        return tuple(map(_normalised, (*self.root.parent.parts[1:], name)))

    @cached_property
    def _folders_beside(self) -> list[set[str]]:
        """The sibling folders' names at each level. Sub-folders of `root` count as siblings."""
        assert self.root
        levels = [[self.root, self.root.parent], self.root.parents[1:2]]
        return [
            {_normalised(path.name) for folder in level for path in folder.glob("*/")}
            for level in levels
        ]

    def _merge_identical(self, images: list[str]) -> list[str]:
        """One name if the images are all the same file, or else all of them."""
        first = self._digests.get(images[0]) if len(images) > 1 else None
        same = first and all(self._digests.get(image) == first for image in images)
        return [min(images, key=lambda image: (len(image), image))] if same else images

    @cached_property
    def _parsed(self) -> dict[str, ParsedPath]:
        return {image: parse(image) for image in self._images}

    @cached_property
    def _by_path_end(self) -> dict[Folders, list[str]]:
        """Images by every end of their path, with and without the extension."""
        ends = defaultdict(list)
        for image, (folders, stem, suffix) in self._parsed.items():
            for start in range(len(folders) + 1):
                ends[*folders[start:], stem].append(image)
                ends[*folders[start:], stem, suffix].append(image)
        return dict(ends)

    @cached_property
    def _by_whole_path(self) -> dict[Folders, list[str]]:
        wholes = defaultdict(list)
        for image, (folders, stem, suffix) in self._parsed.items():
            wholes[*folders, stem].append(image)
            wholes[*folders, stem, suffix].append(image)
        return dict(wholes)

    @cached_property
    def _stems_by_number(self) -> dict[int, list[str]]:
        stems = defaultdict(list)
        for stem in {stem for _, stem, _ in self._parsed.values() if stem.isdecimal()}:
            stems[int(stem)].append(stem)
        return dict(stems)

    @cached_property
    def _by_uploaded_name(self) -> dict[str, list[str]]:
        """Label Studio turns the spaces of a file name into underscores, and drops punctuation."""
        images = defaultdict(list)
        for image, (_, stem, _) in self._parsed.items():
            images[re.sub(r"[^-\w.]", "", stem.replace(" ", "_"))].append(image)
        return dict(images)


def parse(path: str) -> ParsedPath:
    """Split a path into its parts, in lower case. It may have either kind of slash."""
    parts = _normalised(path).replace("\\", "/").split("/")
    *folders, name = [part for part in parts if part not in ("", ".", "..")] or [""]
    stem, dot, suffix = name.rpartition(".")
    if dot + suffix in IMAGE_SUFFIXES:
        return ParsedPath(tuple(folders), stem, f"/{suffix}")
    return ParsedPath(tuple(folders), name, "")


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _without_url(wanted: str) -> str:
    if "://" not in wanted and "/?d=" not in wanted:
        return wanted
    url = urlsplit(wanted.replace("[", "%5B").replace("]", "%5D"))
    return parse_qs(url.query.replace("+", "%2B")).get("d", [unquote(url.path)])[0]


def common_end(first: Sequence[str], second: Sequence[str]) -> int:
    """How many parts the two paths share at their ends."""
    pairs = list(zip(first[::-1], second[::-1], strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _is_distinctive(image: str) -> bool:
    return len(re.findall(r"\d", parse(image).stem)) >= 6
