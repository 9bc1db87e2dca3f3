"""Decide from the images and labels which of the uncertain clues are real groups."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from goldcross.core.twins import components, is_collapsed
from goldcross.data.group_clues import Clue
from goldcross.data.group_evidence import Evidence, measure_evidence

_FEWEST_USUAL_GROUPS = 8


@dataclass
class Grouping:
    """The images of a data set, with methods to work out the groups that clues would give."""

    images: list[str]
    labels: np.ndarray  # (images,) a number for each set of classes, or -1
    splits: dict[str, str]
    pairs: np.ndarray  # (pairs, 2) images that are known to belong together

    def __post_init__(self) -> None:
        self.position = {image: number for number, image in enumerate(self.images)}

    def pairs_of(self, clue: Clue) -> np.ndarray:
        """(pairs, 2) positions that link each image to the first one with the same value."""
        firsts: dict[str, int] = {}
        pairs = [
            (self.position[image], firsts.setdefault(unpadded(value), self.position[image]))
            for image, values in clue.values.items()
            if image in self.position
            for value in values
        ]
        return np.array(pairs, int).reshape(-1, 2)

    def groups(self, *clues: Clue) -> np.ndarray:
        """(images,) group numbers, from these clues and the known pairs."""
        return components(len(self.images), np.vstack([self.pairs, *map(self.pairs_of, clues)]))

    def collapses(self, *clues: Clue) -> bool:
        """Whether these clues leave too few groups of labelled images to cross-validate."""
        return is_collapsed(self.groups(*clues)[self.labels >= 0])


def unpadded(value: str) -> str:
    """A number without its leading zeros, because a spreadsheet turns 007 into 7."""
    return value.lstrip("0") or "0" if value.isdecimal() else value


def search_clues(
    grouping: Grouping, certain: list[Clue], clues: list[Clue], appearance: np.ndarray
) -> list[Clue]:
    """The `clues` that give groups, strongest first. `appearance` is (images, features).

    Each round accepts the strongest clue. The next round tests what the others add to it.
    """
    found: list[Clue] = []
    candidates = [
        (clue, codes)
        for clue in clues
        if (codes := _value_codes(clue, grouping.images)) is not None
    ]
    while candidates:
        accepted = [*certain, *found]
        known = grouping.groups(*accepted)
        passed = []
        for clue, codes in candidates:
            evidence = measure_evidence(
                codes, grouping.labels, appearance, known, partial=bool(clue.column)
            )
            if (
                _gives_groups(clue, evidence, grouping)
                and grouping.groups(*accepted, clue).max() < known.max()
                # A clue that joins the patients into a few large groups is a site or a scanner.
                and not (accepted and grouping.collapses(*accepted, clue))
            ):
                passed.append((clue, codes, evidence.z))
        if not passed:
            break
        # Among near ties the first wins: a column before a folder, and a folder before a name.
        strongest = max(z for _, _, z in passed)
        found.append(next(clue for clue, _, z in passed if z >= 0.95 * strongest))
        candidates = [(clue, codes) for clue, codes, _ in passed if clue is not found[-1]]
    return found


def _value_codes(clue: Clue, images: list[str]) -> np.ndarray | None:
    """(images,) a number for each image's value, or -1. None if the clue cannot hold groups.

    A value that most images have is a default, such as IMG, and is removed from the clue.
    """
    if any(len(values) > 1 for values in clue.values.values()):
        return None
    numbers = {"": -1}
    texts = (unpadded(min(clue.values.get(image, {""}))) for image in images)
    codes = np.array([numbers.setdefault(text, len(numbers) - 1) for text in texts])
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    if sizes.max() > len(images) / 2:
        codes[codes == sizes.argmax()] = -1
        for image in np.array(images)[codes < 0].tolist():
            clue.values.pop(image, None)
    return codes if 1 < len(set(codes[codes >= 0].tolist())) < np.sum(codes >= 0) else None


def _gives_groups(clue: Clue, evidence: Evidence, grouping: Grouping) -> bool:
    """Whether the evidence is enough to accept the clue.

    Small groups need less evidence, because a wrong one does little harm. Large groups need more,
    because they may be subtypes or sites.
    """
    values = Counter(value for image_values in clue.values.values() for value in image_values)
    count, same_label, look_alike = len(values), evidence.same_label, evidence.look_alike
    if same_label and _follows_from_the_label(clue, grouping):
        same_label = 0
    numbered = np.mean([bool(re.search(r"\d", value)) for value in values]) > 0.9
    # The size of an image's group, averaged over the images.
    mean_size = sum(size**2 for size in values.values()) / values.total()
    if count < _FEWEST_USUAL_GROUPS:
        return numbered and same_label >= 0.8 and look_alike >= 0.8
    if clue.is_folder and (mean_size <= count or count >= 30) and _are_ids(clue, grouping):
        return True
    if mean_size <= (min(count, values.total() / _FEWEST_USUAL_GROUPS) if numbered else 6):
        return same_label >= 0.4 or look_alike >= 0.4
    if not numbered:
        return same_label >= 0.2 and look_alike >= 0.8
    is_code = all(len(value) > 2 for value in values)  # Not an age, a grade or a class number.
    return (same_label >= 0.2 and look_alike >= 0.4) or (same_label >= 0.8 and is_code)


def _are_ids(clue: Clue, grouping: Grouping) -> bool:
    """Whether the folders have long numbers, such as 10253, and each is in only one split."""
    places = {
        (min(image_values), grouping.splits.get(image))
        for image, image_values in clue.values.items()
    }
    values = {value for value, _ in places}
    return len(places) == len(values) and all(re.fullmatch(r"[^/]*\d{3}[^/]*", v) for v in values)


def _follows_from_the_label(clue: Clue, grouping: Grouping) -> bool:
    """Whether its values would go with the label even if no two images shared a patient."""
    rows = [
        (min(clue.values[image]), label, grouping.splits.get(image))
        for image, label in zip(grouping.images, grouping.labels.tolist(), strict=True)
        if label >= 0 and image in clue.values
    ]
    values, labels = {value for value, _, _ in rows}, {label for _, label, _ in rows}
    renames_the_label = len(values) < 1.25 * len(labels)
    is_measurement = any(re.fullmatch(r"-?\d{0,3}[.,]\d+", value) for value in values)
    # Running numbers start again in each class, as b09 and m09 do, or in each split.
    letters = {(re.sub(r"\d", "", value), label) for value, label, _ in rows}
    numbers = {re.sub(r"\D", "", value) for value in values}
    by_class = len(dict(letters)) == len(letters) and len(numbers) < 0.9 * len(values)
    by_split = not clue.column and len({(value, split) for value, _, split in rows}) == len(rows)
    return renames_the_label or is_measurement or (by_class and numbers != {""}) or by_split
