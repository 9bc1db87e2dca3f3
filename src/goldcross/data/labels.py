"""Put a source's images, labels and splits together into a data set."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from goldcross.data.annotations import Annotations, folder_splits, read_layout
from goldcross.data.builtin.readers import read_builtin
from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.data.index import Index, dicom_patients
from goldcross.data.label_table import add_label_table, read_label_table
from goldcross.data.names import in_class_order, key
from goldcross.data.sources import Source
from goldcross.data.splits import Splits, make_splits
from goldcross.errors import StudyError, listing, suggestion
from goldcross.files import Location, Settings, read_json


def write_labels(
    spec: Settings,
    output: Location,
    source: Source,
    images: Location,
    table: Location | None,
    more_tables: list[str],
) -> None:
    index, settings = read_json(images), spec["settings"]
    said = annotate(settings, source, index, table, more_tables)
    dataset, _ = build_dataset(settings, index, said, spec["saved_split"])
    if spec["content"] not in (None, dataset.fingerprint):
        raise StudyError(f"{table or source}: has changed since this run began. Run again.")
    dataset.save(output)


def annotate(
    settings: Settings,
    source: Source,
    index: Index,
    table: Location | None = None,
    more_tables: Iterable[str] = (),
) -> Annotations:
    images = _in_order(index)
    if builtin := settings.get("builtin"):
        said = read_builtin(builtin, source, index, settings["split"])
        images = [image for image in images if image in said.labels]
    elif table:
        columns, skip_missing = settings["columns"], settings["skip_missing"]
        said = read_label_table(Path(table), images, columns, skip_missing=skip_missing)
    else:
        said = read_layout(source, images)
    for path in more_tables:
        add_label_table(Path(path), images, said, dict(settings["classes"]).values())
    if not builtin and settings["columns"]["group"] is None:
        _group_by_patient(said, dicom_patients(source, index))
    said.splits = said.splits or folder_splits(images)
    said.origin = str(table or source.path)
    return said


def build_dataset(
    settings: Settings, index: Index, said: Annotations, saved_split: Location | None
) -> tuple[Dataset, Splits]:
    images = _in_order(index)
    if settings.get("builtin"):
        images = [image for image in images if image in said.labels]
        index = {image: index[image] for image in images}
    classes, numbers = _classes(said, dict(settings["classes"]), said.origin)
    task = _task(said, numbers, settings["task"], said.origin)

    splits = make_splits(index, said, settings["split"], saved_split)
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
    if 0 < ungrouped < len(kept) and not settings.get("builtin"):
        notes.append(
            f"{ungrouped:,} images have no group, so they may share a patient with held-out images "
            "and flatter the scores. Give each a row with its group, even with no label."
        )
    if conflicts := _count_conflicting_copies(index, said, numbers):
        notes.append(f"{conflicts:,} images occur more than once, with different labels.")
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
    )
    return dataset, splits


def _in_order(index: Index) -> list[str]:
    return sorted(index, key=lambda image: (index[image], image))


def _group_by_patient(said: Annotations, patients: dict[str, str]) -> None:
    """Anonymising may give all files one id, which says nothing."""
    if len(set(patients.values())) > 1:
        said.dicom_groups = True
        said.notes.append("Groups are read from the DICOM files' PatientID.")
        for image, patient in patients.items():
            said.groups.setdefault(image, set()).add(f"dicom patient {patient}")


def _classes(
    said: Annotations, named: dict[str, str], where: Location
) -> tuple[list[str], dict[str, int]]:
    """The class names, and each class's number by the key of its label."""
    spellings = Counter(name for names in said.labels.values() for name in names)
    found = {key(name): name for name in sorted(spellings, key=lambda n: (spellings[n], n))}
    if not found or len(set(named.values()) or found) < 2:
        raise StudyError(
            f"{where}: a study needs labels of two classes or more, but found "
            f"{listing(found.values()) or 'none'}. Give a `labels` table, or put the images in one "
            "sub-folder per class."
        )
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
    if odd and (stated or len(odd) < 0.02 * len(said.labels)):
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


def _count_conflicting_copies(index: Index, said: Annotations, numbers: dict[str, int]) -> int:
    labelings = defaultdict(set)
    for image, names in said.labels.items():
        labelings[index[image]].add(frozenset(numbers[key(name)] for name in names))
    return sum(len(distinct) > 1 for distinct in labelings.values())
