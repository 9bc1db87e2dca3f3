"""Choose, by their evidence, the clues that hold groups though no name says so."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from goldcross.core.twins import components, is_collapsed
from goldcross.data.group_clues import Clue
from goldcross.data.group_evidence import Evidence, weigh_clue

_FEWEST_USUAL_GROUPS = 8


@dataclass
class Grouping:
    """The images, and the clues that have been accepted so far."""

    images: list[str]
    labels: np.ndarray  # (images,) a number for each set of classes, or -1
    splits: dict[str, str]
    pairs: np.ndarray  # (pairs, 2) images that are known to belong together

    def __post_init__(self) -> None:
        self.position = {image: number for number, image in enumerate(self.images)}

    def pairs_of(self, clue: Clue) -> np.ndarray:
        firsts: dict[str, int] = {}
        pairs = [
            (self.position[image], firsts.setdefault(unpadded(value), self.position[image]))
            for image, values in clue.values.items()
            if image in self.position
            for value in values
        ]
        return np.array(pairs, int).reshape(-1, 2)

    def groups(self, *clues: Clue) -> np.ndarray:
        return components(len(self.images), np.vstack([self.pairs, *map(self.pairs_of, clues)]))

    def collapses(self, *clues: Clue) -> bool:
        return is_collapsed(self.groups(*clues)[self.labels >= 0])


def unpadded(value: str) -> str:
    """A spreadsheet turns 007 into 7."""
    return value.lstrip("0") or "0" if value.isdecimal() else value


def search_clues(
    grouping: Grouping, certain: list[Clue], clues: list[Clue], looks: np.ndarray
) -> list[Clue]:
    """Take the strongest clue, and then look at what the others add to it."""
    found: list[Clue] = []
    coded = [(clue, own) for clue in clues if (own := _coded(clue, grouping.images)) is not None]
    while coded:
        known = grouping.groups(*certain, *found)
        weighed = [
            (c, own, weigh_clue(own, grouping.labels, looks, known, partial=bool(c.column)))
            for c, own in coded
        ]
        weighed = [row for row in weighed if _gives_groups(row[0], row[2], grouping)]
        weighed = [
            row for row in weighed if grouping.groups(*certain, *found, row[0]).max() < known.max()
        ]
        if certain or found:  # A site or a scanner above the patients is no group.
            weighed = [row for row in weighed if not grouping.collapses(*certain, *found, row[0])]
        if not weighed:
            break
        # Among equals, the first is taken: a column before a folder, and a folder before a name.
        strongest = max(evidence.z for _, _, evidence in weighed)
        found.append(next(clue for clue, _, evidence in weighed if evidence.z >= 0.95 * strongest))
        coded = [(clue, own) for clue, own, _ in weighed if clue is not found[-1]]
    return found


def _coded(clue: Clue, images: list[str]) -> np.ndarray | None:
    """A number for each image's value, or None if the clue cannot hold groups."""
    if any(len(values) > 1 for values in clue.values.values()):
        return None
    numbers = {"": -1}
    texts = (unpadded(min(clue.values.get(image, {""}))) for image in images)
    codes = np.array([numbers.setdefault(text, len(numbers) - 1) for text in texts])
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    if sizes.max() > len(images) / 2:  # A value that most images have is a default, such as IMG.
        codes[codes == sizes.argmax()] = -1
        for image in np.array(images)[codes < 0].tolist():
            clue.values.pop(image, None)
    return codes if 1 < len(set(codes[codes >= 0].tolist())) < np.sum(codes >= 0) else None


def _gives_groups(clue: Clue, evidence: Evidence, grouping: Grouping) -> bool:
    """Small groups cost little, so they need less evidence. Large ones may be subtypes or sites."""
    values = Counter(value for own in clue.values.values() for value in own)
    count, same_label, look_alike = len(values), evidence.same_label, evidence.look_alike
    if same_label and _follows_from_the_label(clue, grouping):
        same_label = 0
    numbered = np.mean([bool(re.search(r"\d", value)) for value in values]) > 0.9
    mean_size = sum(size**2 for size in values.values()) / values.total()  # As an image sees it.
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
    """Folders with long numbers, such as 10253, that do not start again in each split."""
    places = {(min(own), grouping.splits.get(image)) for image, own in clue.values.items()}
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
    by_split = not clue.column and len({(value, side) for value, _, side in rows}) == len(rows)
    return renames_the_label or is_measurement or (by_class and numbers != {""}) or by_split
