"""Split images so that no group is on two sides, and no image ever changes sides."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from goldcross.data.annotations import Annotations
from goldcross.data.index import Index, digest
from goldcross.errors import StudyError
from goldcross.files import Location, Settings, read_json, write_json
from goldcross.jobs import log

FORMAT = 1
DEFAULT_SHARES = {"test": 0.2, "validation": 0.1}


@dataclass(frozen=True)
class Splits:
    split: dict[str, str]  # Both by image name.
    group: dict[str, str]
    given: bool
    notes: list[str]


def make_splits(index: Index, said: Annotations, shares: Settings, saved_file: Location) -> Splits:
    groups = _link(index, said.groups)
    group_of = {image: name for name, members in groups.items() for image in members}
    if set(said.splits.values()) - {"train"}:
        split, notes = _complete_given(groups, said, shares)
        return Splits(split, group_of, True, notes)

    saved = _read_saved(saved_file, shares)
    split, moved = {}, 0
    for name, members in groups.items():
        earlier = [saved.get(str(index[image])) or saved.get(f"/{image}") for image in members]
        sides = set(filter(None, earlier))
        if len(sides) == 1:
            side = str(sides.pop())
        elif sides or any(image in said.labels for image in members):
            side = _random_side(name, DEFAULT_SHARES | shares)
        else:
            side = "train"
        moved += sum(before not in (None, side) for before in earlier)
        split |= dict.fromkeys(members, side)
    if moved:
        log.warning("New groups joined images of two splits, so %d images changed split.", moved)
    return Splits(split, group_of, False, [])


def save_splits(index: Index, splits: Splits, shares: Settings, saved_file: Location) -> None:
    """Remember images by content and by name, so that renaming or editing one keeps its split."""
    if not splits.given:
        known = _read_saved(saved_file, shares)
        for image, side in splits.split.items():
            known[str(index[image])] = known[f"/{image}"] = side
        write_json(
            saved_file, {"format": FORMAT, "shares": DEFAULT_SHARES | shares, "split": known}
        )


def _read_saved(saved_file: Location, shares: Settings) -> dict[str, str]:
    if not Path(saved_file).exists():
        return {}
    saved = read_json(saved_file)
    return saved["split"] if saved["shares"] == DEFAULT_SHARES | shares else {}


def _link(index: Index, named: dict[str, set[str]]) -> dict[str, list[str]]:
    """Images that share a group's name or their content, directly or in a chain, by group name."""
    tags = {image: [*sorted(named.get(image, ())), f"image {index[image]:016x}"] for image in index}
    nodes: dict[str, int] = {}
    edges = [
        (nodes.setdefault(own[0], len(nodes)), nodes.setdefault(tag, len(nodes)))
        for own in tags.values()
        for tag in own
    ]
    graph = coo_array((np.ones(len(edges)), np.transpose(edges)), shape=(len(nodes), len(nodes)))
    component = connected_components(graph, directed=False)[1].tolist()
    members = defaultdict(list)
    for image, own in tags.items():
        members[component[nodes[own[0]]]].append(image)
    return {
        min((not named.get(image), tags[image][0]) for image in images)[1]: images
        for images in members.values()
    }


def _random_side(group: str, shares: Settings) -> str:
    position = digest(group.encode()) / 2**64
    if position < shares["test"]:
        return "test"
    return "validation" if position < shares["test"] + shares["validation"] else "train"


def _complete_given(
    groups: dict[str, list[str]], said: Annotations, shares: Settings
) -> tuple[dict[str, str], list[str]]:
    """Keep the user's split, and name its leaks. Images that it omits follow their group."""
    if "test" in shares and "test" in said.splits.values():
        raise StudyError("`split.test` is set, but the data has its own test split. Remove it.")
    if "validation" in shares and "validation" in said.splits.values():
        raise StudyError("`split.validation` is set, but the data has its own. Remove it.")
    carved = {"test": 0, "validation": 0} | shares
    split, leaks = dict[str, str](), 0
    for name, members in groups.items():
        sides = {said.splits[image] for image in members if image in said.splits}
        leaks += len(sides) > 1
        rest = next((side for side in ("test", "validation") if side in sides), "train")
        if sides == {"train"} and any(image in said.labels for image in members):
            split |= dict.fromkeys(members, _random_side(name, carved))
        else:
            split |= {image: said.splits.get(image, rest) for image in members}
    leak = (
        f"The given split leaks: {leaks:,} groups (patients, or copies of one image) are on two "
        "sides of it, which can flatter the scores. tables/splits.csv shows them."
    )
    return split, [leak] if leaks else []
