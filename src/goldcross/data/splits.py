"""Split images so that no group is on two sides, and no image ever changes sides."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError, counted
from goldcross.base.files import Location, Settings, read_json
from goldcross.base.logs import log
from goldcross.core.twins import components
from goldcross.data.annotations import Annotations
from goldcross.data.dataset import UNUSED
from goldcross.data.index import Index, digest

FORMAT = 1
DEFAULT_SHARES = {"test": 0.2, "validation": 0.1}


@dataclass(frozen=True)
class Splits:
    split: dict[str, str]  # Both by image name.
    group: dict[str, str]
    given: bool
    notes: list[str]
    to_save: Settings


def make_splits(
    index: Index,
    said: Annotations,
    shares: Settings,
    saved_file: Location | None,
    *,
    official: bool = False,
) -> Splits:
    """Keep the test split that was given. Other groups keep their saved side, or get one by hash.

    A given training image that shares a group with a held-out one leaves the pool, unless the split
    is the `official` one of a built-in data set, on which published figures rest.
    """
    given, notes = _given_split(said, shares)
    shares = (dict.fromkeys(DEFAULT_SHARES, 0) if given else DEFAULT_SHARES) | shares
    saved = read_json(saved_file) if saved_file and Path(saved_file).exists() else {}
    known = saved["split"] if saved.get("shares") == shares else {}

    groups = _link(index, said.groups, said.copies)
    split, leaks, moved = dict[str, str](), 0, 0
    for name, members in groups.items():
        stated = {given[image] for image in members if image in given}
        if stated - {"train"}:
            leaks += len(stated) > 1
            rest = "test" if "test" in stated else "validation"
            for image in members:
                split[image] = given.get(image, rest)
                if split[image] != rest and not official:
                    split[image] = UNUSED if rest == "test" else rest
            continue
        earlier = [known.get(str(index[image])) or known.get(f"/{image}") for image in members]
        sides = set(filter(None, earlier))
        if len(sides) == 1:
            side = str(sides.pop())
        elif sides or any(image in said.labels for image in members):
            side = said.cut.get(min(members)) or _random_side(name, shares)
        else:
            side = "train"
        moved += sum(before not in (None, side) for before in earlier)
        for image in members:
            # By content and by name, so that neither renaming nor editing moves an image.
            split[image] = known[str(index[image])] = known[f"/{image}"] = side

    if moved:
        log.warning("New groups joined images of two splits, so %d images changed split.", moved)
    if leaks and official:
        notes.append(
            f"The official split leaks: {leaks:,} groups (patients, or copies of one image) are on "
            "two sides of it, so the scores may be too high. A grid's tables/splits.csv shows them."
        )
    elif leaks:
        notes.append(_explain_leaks(said, given, split, leaks))
    group_of = {image: name for name, members in groups.items() for image in members}
    to_save = {"format": FORMAT, "shares": shares, "split": known}
    return Splits(split, group_of, "test" in given.values(), notes, to_save)


def _explain_leaks(
    said: Annotations, given: dict[str, str], split: dict[str, str], leaks: int
) -> str:
    """A note, or an error if most of the training labels are lost."""
    moved = {image for image, side in given.items() if split.get(image, side) != side}
    training = [image for image in said.labels if given.get(image) == "train"]
    found = f"Two sides of the given split share {counted(leaks, 'group')} (patients, or copies)"
    if 2 * sum(image in moved for image in training) > max(len(training), 10):
        raise StudyError(
            f"{said.origin}: {found}, and they hold most of the training images. Scores on that "
            "split would be too high. Split by patient, or to have goldcross do so, "
            "set `keep_split: false`. If the groups are wrong, name the right column in "
            "`columns: {group: NAME}`, or set `find_groups: false`."
        )
    lost = counted(len(moved), "image")
    return f"{found}. The test split is kept, and the training pool loses {lost}."


def _given_split(said: Annotations, shares: Settings) -> tuple[dict[str, str], list[str]]:
    """A held-out split with no label, such as a competition's `test` folder, scores nothing."""
    held_out = {side for image, side in said.splits.items() if image in said.labels} - {"train"}
    for side in sorted(held_out & shares.keys()):
        raise StudyError(
            f"`split.{side}` is set, but the data has its own {side} split. Remove it."
        )
    unlabelled = sorted(set(said.splits.values()) - held_out - {"train"})
    notes = [f"The given {side} split has no labels, so it joins the pool." for side in unlabelled]
    given = {image: side for image, side in said.splits.items() if side not in unlabelled}
    return (given if held_out else {}), notes


def _link(
    index: Index, named: dict[str, set[str]], copies: list[tuple[str, str]]
) -> dict[str, list[str]]:
    """Images that share a group's name or a picture, directly or in a chain, by group name."""
    tags = {image: [*sorted(named.get(image, ())), f"image {index[image]:016x}"] for image in index}
    nodes: dict[str, int] = {}
    edges = [
        (nodes.setdefault(own[0], len(nodes)), nodes.setdefault(tag, len(nodes)))
        for own in tags.values()
        for tag in own
    ]
    edges += [(nodes[tags[first][0]], nodes[tags[second][0]]) for first, second in copies]
    component = components(len(nodes), np.array(edges)).tolist()
    members = defaultdict(list)
    for image, own in tags.items():
        members[component[nodes[own[0]]]].append(image)
    return {
        min((not named.get(image), tags[image][0]) for image in images)[1]: images
        for images in members.values()
    }


def stratified_cut(said: Annotations, shares: Settings) -> dict[str, str]:
    """Split each class by the shares, in whole groups. Each image has one label, and one group."""
    shares = DEFAULT_SHARES | shares
    groups = defaultdict(list)
    for image in sorted(said.labels):
        groups[min(said.groups.get(image) or [image])].append(image)
    sizes = Counter(label for (label,) in said.labels.values())
    taken, cut = Counter[str](), dict[str, str]()
    for name in sorted(groups, key=lambda name: digest(name.encode())):
        members = groups[name]
        (label,) = said.labels[members[0]]
        middle = (taken[label] + len(members) / 2) / sizes[label]
        taken[label] += len(members)
        cut |= dict.fromkeys(members, _side_at(middle, shares))
    return cut


def _random_side(group: str, shares: Settings) -> str:
    return _side_at(digest(group.encode()) / 2**64, shares)


def _side_at(position: float, shares: Settings) -> str:
    if position < shares["test"]:
        return "test"
    return "validation" if position < shares["test"] + shares["validation"] else "train"
