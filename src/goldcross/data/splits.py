"""Split the images so that each group stays in one split, and no later run moves an image."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np

from goldcross.base.errors import StudyError, counted
from goldcross.base.files import Location, read_json
from goldcross.base.logs import log
from goldcross.core.twins import components
from goldcross.data.annotations import Annotations
from goldcross.data.dataset import UNUSED
from goldcross.data.index import Index, digest
from goldcross.data.notes import Note
from goldcross.data.settings import Shares

FORMAT = 1
DEFAULT_SHARES = {"test": 0.2, "validation": 0.1}


class SavedSplit(TypedDict):
    """The JSON file that gives each image the same split in later runs."""

    format: int
    shares: dict[str, float]  # A run with other shares draws a new split.
    # Each image's split, both by its digest and by `/` and its name. So neither renaming an image
    # nor editing it moves it.
    split: dict[str, str]


@dataclass(frozen=True)
class Splits:
    split: dict[str, str]  # By image name.
    group: dict[str, str]  # By image name.
    given: bool  # Whether the test split came with the data.
    notes: list[Note]
    to_save: SavedSplit


def make_splits(
    index: Index,
    annotations: Annotations,
    shares: Shares,
    saved_file: Location | None,
    *,
    official: bool = False,
) -> Splits:
    """Give each group of images its split.

    A held-out split that came with the data is kept. Any other group keeps the split in
    `saved_file`, or gets one from the hash of its name. A training image that shares a group with a
    held-out image leaves the pool. The `official` split of a built-in data set is never changed,
    because published figures rest on it.
    """
    stated_shares = _stated(shares)
    given, notes = _given_split(annotations, stated_shares)
    all_shares = (dict.fromkeys(DEFAULT_SHARES, 0) if given else DEFAULT_SHARES) | stated_shares
    saved = read_json(saved_file) if saved_file and Path(saved_file).exists() else {}
    known = saved["split"] if saved.get("shares") == all_shares else {}

    def can_be_scored(image: str) -> bool:
        return image in annotations.labels and image not in annotations.picked

    groups = connected_groups(index, annotations.groups, annotations.copies)
    split, leaks, moved = dict[str, str](), 0, 0
    for name, members in groups.items():
        given_splits = {given[image] for image in members if image in given}
        if given_splits - {"train"}:
            leaks += len(given_splits) > 1
            held_out = "test" if "test" in given_splits else "validation"
            keep_given = official or held_out == "test"
            for image in members:
                split[image] = given.get(image, held_out) if keep_given else held_out
            continue
        earlier = [known.get(str(index[image])) or known.get(f"/{image}") for image in members]
        earlier_splits = set(filter(None, earlier))
        if len(earlier_splits) == 1:
            chosen = str(earlier_splits.pop())
        elif earlier_splits or any(map(can_be_scored, members)):
            stratified = annotations.stratified_splits.get(min(members))
            chosen = stratified or _split_at(digest(name.encode()) / 2**64, all_shares)
        else:
            chosen = "train"  # Holding the group out would give nothing to score.
        moved += sum(before not in (None, chosen) for before in earlier)
        for image in members:
            split[image] = known[str(index[image])] = known[f"/{image}"] = chosen

    if moved:
        log.warning("New groups joined images of two splits, so %d images changed split.", moved)
    group_of = {image: name for name, members in groups.items() for image in members}
    if leaks and official:
        text = (
            f"The official split leaks: {leaks:,} groups (patients, or copies of one image) are on "
            "two sides of it, so the scores may be too high. A grid's tables/splits.csv shows them."
        )
        notes.append(Note(text, "caution"))
    elif leaks:
        splits = np.array(list(split.values()))
        group_names = np.array([group_of[image] for image in split])
        splits = without_test_leaks(splits, group_names, splits == "test")
        split = dict(zip(split, splits.tolist(), strict=True))
        notes.append(_explain_leaks(annotations, given, split, leaks))
    to_save = SavedSplit(format=FORMAT, shares=all_shares, split=known)
    return Splits(split, group_of, "test" in given.values(), notes, to_save)


def without_test_leaks(split: np.ndarray, group: np.ndarray, is_test: np.ndarray) -> np.ndarray:
    """The splits, with UNUSED for every other image of a group that holds a test image.

    All arrays have the shape (images,).
    """
    return np.where(~is_test & np.isin(group, group[is_test]), UNUSED, split)


def stratified_split(annotations: Annotations, shares: Shares) -> dict[str, str]:
    """Each labelled image's split, such that every class has about the `shares`.

    Groups stay whole. Each image must have one label and at most one group.
    """
    all_shares, labels = DEFAULT_SHARES | _stated(shares), annotations.labels
    groups = defaultdict(list)
    for image in sorted(labels):
        groups[min(annotations.groups.get(image) or [image])].append(image)
    class_sizes = Counter(label for (label,) in labels.values())
    taken, split = Counter[str](), dict[str, str]()
    for name in sorted(groups, key=lambda name: digest(name.encode())):
        members = groups[name]
        (label,) = labels[members[0]]
        middle = (taken[label] + len(members) / 2) / class_sizes[label]
        taken[label] += len(members)
        split |= dict.fromkeys(members, _split_at(middle, all_shares))
    return split


def _stated(shares: Shares) -> dict[str, float]:
    return {split: share for split, share in asdict(shares).items() if share is not None}


def _split_at(position: float, shares: dict[str, float]) -> str:
    """Positions run from 0 to 1. The test split comes first, then validation, then training."""
    if position < shares["test"]:
        return "test"
    return "validation" if position < shares["test"] + shares["validation"] else "train"


def _given_split(
    annotations: Annotations, stated_shares: dict[str, float]
) -> tuple[dict[str, str], list[Note]]:
    """The split that came with the data, by image. It is empty if it holds out no labelled image.

    A held-out split with no label, such as a competition's `test` folder, cannot score a model. Its
    images join the pool, and a note says so.
    """
    splits = annotations.splits
    held_out = {split for image, split in splits.items() if image in annotations.labels} - {"train"}
    if both := held_out & stated_shares.keys():
        raise StudyError(
            f"`split.{min(both)}` is set, but the data has its own {min(both)} split. "
            "Remove the setting."
        )
    unlabelled = sorted(set(splits.values()) - held_out - {"train"})
    notes = [
        Note(f"The given {split} split has no labels, so it joins the pool.")
        for split in unlabelled
    ]
    given = {image: split for image, split in splits.items() if split not in unlabelled}
    return (given if held_out else {}), notes


def _explain_leaks(
    annotations: Annotations, given: dict[str, str], split: dict[str, str], leaks: int
) -> Note:
    """A note on the images that left the pool. It is an error if most training labels did."""
    moved = {image for image, before in given.items() if split.get(image, before) != before}
    training = [image for image in annotations.labels if given.get(image) == "train"]
    found = f"Two sides of the given split share {counted(leaks, 'group')} (patients, or copies)"
    if 2 * sum(image in moved for image in training) > max(len(training), 10):
        raise StudyError(
            f"{annotations.origin}: {found}, and they hold most of the training images. Scores on "
            "that split would be too high. Split by patient, or to have goldcross do so, "
            "set `keep_split: false`. If the groups are wrong, name the right column in "
            "`columns: {group: NAME}`, or set `find_groups: false`."
        )
    lost = counted(len(moved), "image")
    return Note(f"{found}. The test split is kept, and the training pool loses {lost}.")


def connected_groups(
    index: Index, group_names: dict[str, set[str]], copies: list[tuple[str, str]]
) -> dict[str, list[str]]:
    """The images of each group, by the group's name.

    Images are in one group if they share a group name or a picture, directly or through other
    images. A group takes the first of its members' names, or else the digest of one of them.
    """
    tags = {
        image: [*sorted(group_names.get(image, ())), f"image {index[image]:016x}"]
        for image in index
    }
    nodes: dict[str, int] = {}
    edges = [
        (nodes.setdefault(image_tags[0], len(nodes)), nodes.setdefault(tag, len(nodes)))
        for image_tags in tags.values()
        for tag in image_tags
    ]
    edges += [(nodes[tags[first][0]], nodes[tags[second][0]]) for first, second in copies]
    component = components(len(nodes), np.array(edges)).tolist()
    members = defaultdict(list)
    for image, image_tags in tags.items():
        members[component[nodes[image_tags[0]]]].append(image)
    return {
        min((not group_names.get(image), tags[image][0]) for image in images)[1]: images
        for images in members.values()
    }
