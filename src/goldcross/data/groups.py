"""Decide which images must stay together: those of one patient, and the copies of one picture."""

import re
from collections import Counter
from itertools import combinations

import numpy as np

from goldcross.base.errors import StudyError, counted, listing
from goldcross.core.twins import components, without_whole_classes
from goldcross.data.annotations import Annotations
from goldcross.data.copies import near_copies
from goldcross.data.group_clues import Clue
from goldcross.data.group_search import Grouping, search_clues, unpadded
from goldcross.data.names import key
from goldcross.data.survey import Survey


def find_groups(
    images: list[str], annotations: Annotations, survey: Survey, clues: list[Clue], *, search: bool
) -> None:
    """Fill in the groups and the copies of `annotations`.

    Without `search`, only the certain clues and identical pixels count.
    """
    images = [image for image in images if image in survey.row] if survey.row else images
    numbers: dict[frozenset[str], int] = {}
    label_sets = (annotations.labels.get(image) for image in images)
    labels = np.array(
        [
            -1 if names is None else numbers.setdefault(frozenset(map(key, names)), len(numbers))
            for names in label_sets
        ],
        int,
    )
    records = survey.of(images)
    _, firsts, same = np.unique(records["pixel_hash"], return_index=True, return_inverse=True)
    identical = np.column_stack([np.arange(len(same)), firsts[same]])
    grouping = Grouping(images, labels, annotations.splits, identical)

    certain, coarse = _usable_and_coarse(
        grouping, [clue for clue in clues if clue.certain], annotations
    )
    found = list(certain)
    if search and survey.row:
        appearance = np.hstack(
            [records[field].reshape(len(images), -1) for field in ("grey", "colour")]
        )
        found += search_clues(
            grouping, certain, [clue for clue in clues if not clue.certain], appearance
        )
    # A clue with only a handful of values may be a study arm, so finer groups take its place. But
    # if it names the patients, it is kept, and `_require_enough` refuses the data.
    if coarse and (
        not found or (any(map(_is_patient, coarse)) and not any(map(_is_patient, found)))
    ):
        found = coarse
    else:
        for clue in coarse:
            annotations.add_note(
                f"There are too few values in {clue.origin} to give groups, so it is not used."
            )
    found = _without_redundant(grouping, found)
    for clue in found:
        _add_groups(annotations, clue, found)
    annotations.group_origins = list(dict.fromkeys(clue.origin for clue in found))
    annotations.columns["group"] = [clue.column for clue in found if clue.column]
    if found:
        origins = " and ".join(annotations.group_origins)
        annotations.add_note(f"Groups are read from {origins}.", "source")
        _require_enough(grouping, found, annotations)

    similar = np.empty((0, 2), int)
    if search and survey.row:
        distinct = np.sort(firsts)
        similar = distinct[near_copies(survey, [images[number] for number in distinct])]
    pairs = np.vstack([identical, without_whole_classes(similar, labels)])
    _add_copies(
        annotations, images, pairs, grouping.groups(*found) if found else None, records["digest"]
    )


def _usable_and_coarse(
    grouping: Grouping, clues: list[Clue], annotations: Annotations
) -> tuple[list[Clue], list[Clue]]:
    """Divide the certain clues into usable ones, and those that leave only a handful of groups."""
    clues = [clue for clue in clues if clue.values]
    for first, second in combinations(clues, 2):
        if first in clues and second in clues and (inner := _nested_clue(grouping, first, second)):
            outer = second if inner is first else first
            annotations.add_note(f"The values in {inner.origin} count within {outer.origin}.")
            clues.remove(inner)
    coarse = [clue for clue in clues if grouping.collapses(clue)]
    return [clue for clue in clues if clue not in coarse], coarse


def _without_redundant(grouping: Grouping, clues: list[Clue]) -> list[Clue]:
    """Drop the clues that join no further images. Columns and DICOM patient ids always stay."""
    kept = [clue for clue in clues if clue.column or clue.tag == "dicom patient"]
    for clue in clues:
        if clue not in kept and grouping.groups(*kept, clue).max() < grouping.groups(*kept).max():
            kept.append(clue)
    return kept


def _is_patient(clue: Clue) -> bool:
    return bool(re.search("patient|subject", clue.tag))


def _nested_clue(grouping: Grouping, first: Clue, second: Clue) -> Clue | None:
    """The clue whose numbering restarts within the other, if there is one.

    For example, `lesion` may be 1 or 2 in every patient. Lesion 1 is then not a group.
    """
    both = first.values.keys() & second.values.keys() & grouping.position.keys()
    counts = [len({value for image in both for value in c.values[image]}) for c in (first, second)]
    joined = grouping.groups(first, second)[[grouping.position[image] for image in both]]
    if len(both) < 8 or 2 * len(set(joined.tolist())) > min(counts):
        return None
    outer = max((0, 1), key=lambda number: (_is_patient((first, second)[number]), counts[number]))
    return (second, first)[outer]


def _add_groups(annotations: Annotations, clue: Clue, found: list[Clue]) -> None:
    # Two tables may use different headers for the patient. Such columns share no image, and their
    # values get a common prefix so that the same id joins across both.
    columns = [other for other in found if other.column and other is not clue]
    renamed = clue.column and any(other.values.keys().isdisjoint(clue.values) for other in columns)
    for image, values in clue.values.items():
        tags = annotations.groups.setdefault(image, set())
        for value in values:
            tags |= {f"{clue.tag} {value}", f"{clue.tag} {unpadded(value)}"}
            tags |= {f"~ {unpadded(value)}"} if renamed else set()


def _require_enough(grouping: Grouping, found: list[Clue], annotations: Annotations) -> None:
    if grouping.collapses(*found):
        sizes = Counter(grouping.groups(*found)[grouping.labels >= 0].tolist())
        raise StudyError(
            f"{annotations.origin}: by {listing(annotations.group_origins)}, "
            f"the {sizes.total():,} labelled images fall into {counted(len(sizes), 'group')}, "
            "the largest with "
            f"{max(sizes.values()):,}. That is too few to score a model on patients that it has "
            "not seen. Label images of more patients, or name their column in "
            "`columns: {group: NAME}`. If no two images share a patient, "
            "set `find_groups: false` and `columns: {group: []}`."
        )


def _add_copies(
    annotations: Annotations,
    images: list[str],
    pairs: np.ndarray,
    groups: np.ndarray | None,
    digests: np.ndarray,
) -> None:
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    annotations.copies = [(images[first], images[second]) for first, second in pairs.tolist()]
    if groups is not None:  # Near-copies within one patient are expected, and get no note.
        pairs = pairs[
            (groups[pairs[:, 0]] != groups[pairs[:, 1]])
            | (digests[pairs[:, 0]] == digests[pairs[:, 1]])
        ]
    if len(members := np.unique(pairs)):
        pictures = len(np.unique(components(len(images), pairs)[members]))
        annotations.add_note(
            f"{len(members):,} images are copies or near-copies, in {counted(pictures, 'set')}. "
            "Each set stays on one side of every split and fold."
        )
