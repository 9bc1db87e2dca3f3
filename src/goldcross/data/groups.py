"""Decide which images must stay together: those of one patient, and the copies of one picture."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from goldcross.data.annotations import Annotations
from goldcross.data.copies import near_copies
from goldcross.data.group_clues import Clue
from goldcross.data.group_evidence import Evidence, weigh_clue
from goldcross.data.names import key
from goldcross.data.survey import Survey
from goldcross.errors import StudyError, counted, listing
from goldcross.twins import components, is_collapsed, without_whole_classes

_FEWEST_USUAL_GROUPS = 8


@dataclass
class _Grouping:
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
            (self.position[image], firsts.setdefault(_unpadded(value), self.position[image]))
            for image, values in clue.values.items()
            if image in self.position
            for value in values
        ]
        return np.array(pairs, int).reshape(-1, 2)

    def groups(self, *clues: Clue) -> np.ndarray:
        return components(len(self.images), np.vstack([self.pairs, *map(self.pairs_of, clues)]))

    def collapses(self, *clues: Clue) -> bool:
        return is_collapsed(self.groups(*clues)[self.labels >= 0])


def find_groups(
    images: list[str], said: Annotations, survey: Survey, clues: list[Clue], *, search: bool
) -> None:
    """Fill in the groups and the copies of `said`. Without `search`, only certain clues count."""
    images = [image for image in images if image in survey.row] if survey.row else images
    numbers: dict[frozenset[str], int] = {}
    sets = (said.labels.get(image) for image in images)
    labels = np.array(
        [
            -1 if own is None else numbers.setdefault(frozenset(map(key, own)), len(numbers))
            for own in sets
        ],
        int,
    )
    records = survey.of(images)
    _, firsts, same = np.unique(records["pixel_hash"], return_index=True, return_inverse=True)
    identical = np.column_stack([np.arange(len(same)), firsts[same]])
    grouping = _Grouping(images, labels, said.splits, identical)

    certain, coarse = _usable(grouping, [clue for clue in clues if clue.certain], said)
    found = list(certain)
    if search and survey.row:
        looks = np.hstack([records[own].reshape(len(images), -1) for own in ("grey", "colour")])
        found += _search(grouping, certain, [clue for clue in clues if not clue.certain], looks)
    if coarse and not found:
        found = coarse
    said.notes += [
        f"There are too few values in {clue.origin} to give groups, so it is not used."
        for clue in coarse
        if found is not coarse
    ]
    found = _without_repeats(grouping, found)
    for clue in found:
        _add(said, clue, found)
    said.group_origins = list(dict.fromkeys(clue.origin for clue in found))
    said.columns["group"] = [clue.column for clue in found if clue.column]
    if found:
        said.notes.append(f"Groups are read from {' and '.join(said.group_origins)}.")
        _require_enough(grouping, found, said)

    similar = np.empty((0, 2), int)
    if search and survey.row:
        distinct = np.sort(firsts)
        similar = distinct[near_copies(survey, [images[number] for number in distinct])]
    pairs = np.vstack([identical, without_whole_classes(similar, labels)])
    _add_copies(said, images, pairs, grouping.groups(*found) if found else None, records["digest"])


def _usable(
    grouping: _Grouping, clues: list[Clue], said: Annotations
) -> tuple[list[Clue], list[Clue]]:
    """The certain clues that can be used, and those that leave only a handful of groups."""
    clues = [clue for clue in clues if clue.values]
    for first, second in combinations(clues, 2):
        if first in clues and second in clues and (inner := _counter(grouping, first, second)):
            outer = second if inner is first else first
            said.notes.append(f"The values in {inner.origin} count within {outer.origin}.")
            clues.remove(inner)
    coarse = [clue for clue in clues if grouping.collapses(clue)]
    return [clue for clue in clues if clue not in coarse], coarse


def _without_repeats(grouping: _Grouping, clues: list[Clue]) -> list[Clue]:
    """Columns are kept, as they name the groups. Other clues only if they join anything more."""
    kept = [clue for clue in clues if clue.column or clue.tag == "dicom patient"]
    for clue in clues:
        if clue not in kept and grouping.groups(*kept, clue).max() < grouping.groups(*kept).max():
            kept.append(clue)
    return kept


def _counter(grouping: _Grouping, first: Clue, second: Clue) -> Clue | None:
    """The clue that starts again within the other, as `lesion` may be 1 or 2 in every patient."""
    both = first.values.keys() & second.values.keys() & grouping.position.keys()
    counts = [len({value for image in both for value in c.values[image]}) for c in (first, second)]
    joined = grouping.groups(first, second)[[grouping.position[image] for image in both]]
    if len(both) < 8 or 2 * len(set(joined.tolist())) > min(counts):
        return None
    is_patient = [bool(re.search("patient|subject", clue.tag)) for clue in (first, second)]
    outer = max((0, 1), key=lambda number: (is_patient[number], counts[number]))
    return (second, first)[outer]


def _search(
    grouping: _Grouping, certain: list[Clue], clues: list[Clue], looks: np.ndarray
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
    texts = (_unpadded(min(clue.values.get(image, {""}))) for image in images)
    codes = np.array([numbers.setdefault(text, len(numbers) - 1) for text in texts])
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    if sizes.max() > len(images) / 2:  # A value that most images have is a default, such as IMG.
        codes[codes == sizes.argmax()] = -1
        for image in np.array(images)[codes < 0].tolist():
            clue.values.pop(image, None)
    return codes if 1 < len(set(codes[codes >= 0].tolist())) < np.sum(codes >= 0) else None


def _gives_groups(clue: Clue, evidence: Evidence, grouping: _Grouping) -> bool:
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


def _are_ids(clue: Clue, grouping: _Grouping) -> bool:
    """Folders with long numbers, such as 10253, that do not start again in each split."""
    places = {(min(own), grouping.splits.get(image)) for image, own in clue.values.items()}
    values = {value for value, _ in places}
    return len(places) == len(values) and all(re.fullmatch(r"[^/]*\d{3}[^/]*", v) for v in values)


def _follows_from_the_label(clue: Clue, grouping: _Grouping) -> bool:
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


def _unpadded(value: str) -> str:
    """A spreadsheet turns 007 into 7."""
    return value.lstrip("0") or "0" if value.isdecimal() else value


def _add(said: Annotations, clue: Clue, found: list[Clue]) -> None:
    # Two tables may have their own headers for the patient. Such columns share no image.
    columns = [other for other in found if other.column and other is not clue]
    renamed = clue.column and any(other.values.keys().isdisjoint(clue.values) for other in columns)
    for image, values in clue.values.items():
        tags = said.groups.setdefault(image, set())
        for value in values:
            tags |= {f"{clue.tag} {value}", f"{clue.tag} {_unpadded(value)}"}
            tags |= {f"~ {_unpadded(value)}"} if renamed else set()


def _require_enough(grouping: _Grouping, found: list[Clue], said: Annotations) -> None:
    if grouping.collapses(*found):
        sizes = Counter(grouping.groups(*found)[grouping.labels >= 0].tolist())
        raise StudyError(
            f"{said.origin}: by {listing(said.group_origins)}, the {sizes.total():,} labelled "
            f"images fall into {counted(len(sizes), 'group')}, the largest with "
            f"{max(sizes.values()):,}. That is too few to score a model on patients that it has "
            "not seen. Label images of "
            "more patients, or name their column in `columns: {group: NAME}`. If no two images "
            "share a patient, set `find_groups: false` and `columns: {group: []}`."
        )


def _add_copies(
    said: Annotations,
    images: list[str],
    pairs: np.ndarray,
    groups: np.ndarray | None,
    digests: np.ndarray,
) -> None:
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    said.copies = [(images[first], images[second]) for first, second in pairs.tolist()]
    if groups is not None:  # Copies within one patient are nothing to report.
        pairs = pairs[
            (groups[pairs[:, 0]] != groups[pairs[:, 1]])
            | (digests[pairs[:, 0]] == digests[pairs[:, 1]])
        ]
    if len(members := np.unique(pairs)):
        pictures = len(np.unique(components(len(images), pairs)[members]))
        said.notes.append(
            f"{len(members):,} images are copies or near-copies, in {counted(pictures, 'set')}. "
            "Each set stays on one side of every split and fold."
        )
