"""Find the masks, overlays and previews that come with the images, by name and by content."""

import re
from collections import defaultdict

import numpy as np

from goldcross.data.finder import parse
from goldcross.data.names import words
from goldcross.data.survey import Survey

Stem = tuple[str, ...]

_COMPANION_WORD = re.compile(
    r"(?:binary|bin|lesion|tumou?r|lung|roi|instance|semantic)?"
    r"(?:masks?|msk|segs?|segm|segmentations?|segmented|gt|groundtruths?|truth|labelmaps?|"
    r"annotations?|annotated|anno|overlays?|contours?|outlines?|superpixels?|heatmaps?|"
    r"thumbs?|thumbnails?|previews?)"
)
_is_companion_word = _COMPANION_WORD.fullmatch
_IMAGE_WORDS = {"image", "images", "img", "imgs", "raw", "orig", "original", "input"}
_MOST_LEVELS, _LEAST_FLATNESS = 12, 0.8
_MOST_WORDS_ADDED, _MOST_PARTNERS = 3, 8
# Any large set has a few blank pictures. They count as masks only if they reach this share.
_LEAST_SHARE_BY_CONTENT = 0.05


def find_masks(images: list[str], survey: Survey) -> set[str]:
    """The images that are masks, overlays or previews of other images."""
    images = [image for image in images if image in survey.row]
    # Most sets have no mask. That shows without taking each name apart, which is slow.
    is_flat = _is_mask_like(survey.of(images))
    names = "\n".join(images).casefold()
    if not (is_flat.any() or _COMPANION_WORD.search(names) or "labels" in names):
        return set()
    files = _Files(images, survey)
    numbers = range(len(files.images))
    masks = {number for number in numbers if files.is_named_as_a_mask(number)}
    rest = [number for number in numbers if number not in masks]
    # In a set of drawings every image looks like a mask, so there only the names count.
    if rest and np.mean(~files.mask_like[rest]) >= 0.25:
        by_content = {number for number in rest if files.looks_like_a_mask(number)}
        masks |= by_content if len(by_content) >= _LEAST_SHARE_BY_CONTENT * len(rest) else set()
    return {files.images[number] for number in masks} if rest else set()


class _Files:
    """The names and survey records of the images. Methods take an image's position."""

    def __init__(self, images: list[str], survey: Survey) -> None:
        self.images, self._records = images, survey.of(images)
        self._flat, self._few_levels = (
            self._records["flat"],
            self._records["levels"] <= _MOST_LEVELS,
        )
        self.mask_like = _is_mask_like(self._records)
        paths = [parse(image) for image in images]
        self._folders = ["/".join(folders) for folders, _, _ in paths]
        self._marked = {folder: _is_marked(folder) for folder in set(self._folders)}
        self._stems = [
            tuple(w for w in words(stem) if w not in _IMAGE_WORDS) for _, stem, _ in paths
        ]
        self._by_stem: dict[Stem, list[int]] = defaultdict(list)
        for number, stem in enumerate(self._stems):
            if stem and len(self._by_stem[stem]) < _MOST_PARTNERS:
                self._by_stem[stem].append(number)

    def is_named_as_a_mask(self, number: int) -> bool:
        """Whether the name is like `us_05_mask`, `mask_us_05` or `masks/us_05`, and it is a mask.

        Besides the name, the image must look like a mask, or have a partner such as `us_05`.
        """
        stem, folder = self._stems[number], self._folders[number]
        marks = [n for n, word in enumerate(stem) if _is_companion_word(word)]
        if not (marks or self._marked[folder]):
            return False
        if self.mask_like[number]:
            return True
        partners = self._partners(
            [unmarked for n in marks for unmarked in (stem[:n], stem[:n] + stem[n + 1 :])]
        )
        if self._marked[folder]:
            partners += [n for n in self._partners([stem]) if not self._marked[self._folders[n]]]
            # `mask/01.jpg` beside `no_mask/01.jpg` may be a class of photographs. `masks/` is not.
            if partners and any(_is_companion_word(w) and w.endswith("s") for w in words(folder)):
                return True
        return any(self._folders[n] == folder or self._show_the_same(n, number) for n in partners)

    def looks_like_a_mask(self, number: int) -> bool:
        """Whether it has flat regions, and either a partner of its size or a blank background."""
        if not self.mask_like[number]:
            return False
        stem, record = self._stems[number], self._records[number]
        partners = self._partners([stem[: len(stem) - cut] for cut in range(_MOST_WORDS_ADDED + 1)])
        sizes = [self._records["size"][other] for other in partners if not self.mask_like[other]]
        if any((size == record["size"]).all() for size in sizes):
            return bool(self._few_levels[number] or record["flat"] >= 0.85)
        background = np.median(record["grey"])
        is_drawn = background == 0 or (background == 255 and record["grey"].min() < 128)
        return bool(is_drawn and self._few_levels[number] and record["levels"] > 1)

    def _partners(self, stems: list[Stem]) -> list[int]:
        """The images that have one of these stems, and so may be what a mask belongs to."""
        return [number for stem in stems for number in self._by_stem.get(stem, ())]

    def _show_the_same(self, first: int, second: int) -> bool:
        greys = self._records["grey"][[first, second]].reshape(2, -1)
        return bool(greys.std(axis=1).all() and np.corrcoef(greys)[0, 1] > 0.7)


def _is_mask_like(records: np.ndarray) -> np.ndarray:
    # A mask that was saved as a JPEG has more levels along its edges.
    return records["flat"] >= np.where(records["levels"] <= _MOST_LEVELS, 0.6, _LEAST_FLATNESS)


def _is_marked(folder: str) -> bool:
    """Whether the folder's name says that it holds masks. `no_mask` and `with_mask` do not."""
    folder_words = words(folder)
    negated = {"no", "not", "non", "without", "with"} & set(folder_words)
    return not negated and any(
        _is_companion_word(word) or word == "labels" for word in folder_words
    )
