"""Put a source's images, labels and splits together into a data set."""

from collections import Counter

import numpy as np

from goldcross.base.errors import StudyError, listing, suggestion
from goldcross.base.files import Location, Settings
from goldcross.data.annotations import Annotations
from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.data.index import Index
from goldcross.data.look_alikes import look_alike_note, saved_file, saved_pairs
from goldcross.data.names import in_class_order, key
from goldcross.data.splits import Splits, make_splits


def build_dataset(
    settings: Settings, index: Index, said: Annotations, saved_split: Location | None
) -> tuple[Dataset, Splits]:
    images = [image for image in in_order(index) if image not in said.stand_ins]
    index, builtin = {image: index[image] for image in images}, bool(settings.get("builtin"))
    classes, numbers = _classes(said, dict(settings["classes"]), said.origin)
    task = _task(said, numbers, settings["task"], said.origin)

    if saved_split and settings.get("find_groups", True):
        _add_look_alikes(index, said, saved_pairs(saved_file(saved_split)))
    splits = make_splits(index, said, settings["split"], saved_split, official=builtin)
    kept = _sample(images, index, said, splits, settings["sample"])
    targets = np.zeros((len(kept), len(classes)), bool)
    for position, image in enumerate(kept):
        for name in said.labels.get(image, ()):
            targets[position, numbers[key(name)]] = True
    labelled = np.array([image in said.labels for image in kept], bool)
    split = np.array([splits.split[image] for image in kept], str)

    notes = [*said.notes, *splits.notes]
    if len(kept) < len(images):
        notes.append(f"This is a sample of {len(kept):,} of the {len(images):,} images.")
    ungrouped = sum(not said.groups.get(image) for image in kept)
    if 0 < ungrouped < len(kept) and not builtin:
        notes.append(
            f"{ungrouped:,} images have no group. Those that look like another image are kept with "
            "it, but others may share a patient with held-out images and make the scores too high. "
            "Give each a row with its group, even with no label."
        )
    dataset = Dataset(
        image=np.array(kept, str),
        digest=np.array([index[image] for image in kept], np.uint64),
        split=split,
        group=np.array([splits.group[image] for image in kept], str),
        labelled=labelled,
        targets=targets,
        classes=classes,
        task=task,
        split_given=splits.given,
        notes=notes,
        scales=said.scales,
    )
    return dataset, splits


def in_order(index: Index) -> list[str]:
    return sorted(index, key=lambda image: (index[image], image))


def _add_look_alikes(index: Index, said: Annotations, pairs: list[list[int]]) -> None:
    names = {digest: image for image, digest in index.items()}
    present = [(names[a], names[b]) for a, b in pairs if a in names and b in names]
    if present:
        said.copies += present
        said.notes.append(look_alike_note(len({image for pair in present for image in pair})))


def _classes(
    said: Annotations, named: dict[str, str], where: Location
) -> tuple[list[str], dict[str, int]]:
    """The class names, and each class's number by the key of its label."""
    spellings = Counter(name for names in said.labels.values() for name in names)
    found = {key(name): name for name in sorted(spellings, key=lambda n: (spellings[n], n))}
    if not found or len(set(named.values()) or found) < 2:
        problem = (
            f"{where}: a study needs labels of two classes or more, but found "
            f"{listing(found.values()) or 'none'}. Give a `labels` table, or put the images in one "
            "sub-folder per class."
        )
        causes = (note for note in said.notes if " are read from " not in note)
        raise StudyError(" ".join([problem, *causes]))
    named = named or {name: name for name in in_class_order(found.values())}
    classes = list(dict.fromkeys(named.values()))
    numbers = {key(name): number for number, name in enumerate(classes)}
    numbers |= {key(label): classes.index(name) for label, name in named.items()}
    for unknown in sorted(found.keys() - numbers):
        hint = suggestion(found[unknown], named)
        raise StudyError(f"{where}: the label '{found[unknown]}' is not in `classes`. {hint}")
    return classes, numbers


def _task(said: Annotations, numbers: dict[str, int], stated: str | None, where: Location) -> str:
    odd = [
        image
        for image, names in said.labels.items()
        if len({numbers[key(name)] for name in names}) != 1
    ]
    if stated == "multi-label":
        return stated
    # A few odd rows among single labels are more likely slips than a multi-label task.
    few = len(odd) < 0.02 * len(said.labels) or (len(odd) < 3 and len(said.labels) >= 30)
    if odd and (stated or few):
        raise StudyError(
            f"{where}: {listing(odd, 5)} must have exactly one label, like the other images. "
            "If labels can occur together, set `task: multi-label`."
        )
    exclusive = "binary" if max(numbers.values()) == 1 else "multi-class"
    if stated not in (None, exclusive):
        raise StudyError(f"{where}: `task` says {stated}, but the labels are {exclusive}.")
    return "multi-label" if odd else exclusive


def _sample(
    images: list[str], index: Index, said: Annotations, splits: Splits, limits: dict[str, int]
) -> list[str]:
    """At most so many images of each split, at random, with the labelled ones first."""
    keys = random_keys(np.array([index[image] for image in images], np.uint64), "sample")
    order = np.lexsort((keys, np.array([image not in said.labels for image in images])))
    sides = np.array([splits.split[image] for image in images])[order]
    keep = np.ones(len(images), bool)
    for side, limit in limits.items():
        keep[order[sides == side][limit:]] = False
    return [image for image, kept in zip(images, keep, strict=True) if kept]
