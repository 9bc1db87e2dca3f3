"""Build a `Dataset` from the annotations: number the classes, split, and take a sample."""

from collections import Counter
from dataclasses import asdict

import numpy as np

from goldcross.base.errors import StudyError, listing, suggestion
from goldcross.base.files import Location
from goldcross.data.annotations import Annotations
from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.data.index import Index
from goldcross.data.look_alikes import look_alike_note, saved_file, saved_pairs
from goldcross.data.names import in_class_order, key
from goldcross.data.notes import Note
from goldcross.data.settings import LabelSettings, SampleSizes
from goldcross.data.splits import Splits, make_splits


def build_dataset(
    settings: LabelSettings, index: Index, annotations: Annotations, saved_split: Location | None
) -> tuple[Dataset, Splits]:
    """The data set, and the splits of all its images before any sample was taken."""
    images, labels, builtin = annotations.images, annotations.labels, bool(settings.builtin)
    index = {image: index[image] for image in images}
    classes, class_numbers = _number_classes(annotations, dict(settings.classes))
    task = _find_task(annotations, class_numbers, settings.task)

    if saved_split and settings.searches_for_groups:
        _add_look_alikes(index, annotations, saved_pairs(saved_file(saved_split)))
    splits = make_splits(index, annotations, settings.split, saved_split, official=builtin)
    kept = _sample(index, annotations, splits, settings.sample)
    targets = np.zeros((len(kept), len(classes)), bool)
    for position, image in enumerate(kept):
        for name in labels.get(image, ()):
            targets[position, class_numbers[key(name)]] = True

    notes = [*annotations.notes, *splits.notes]
    if len(kept) < len(images):
        notes.append(Note(f"This is a sample of {len(kept):,} of the {len(images):,} images."))
    ungrouped = sum(not annotations.groups.get(image) for image in kept)
    if 0 < ungrouped < len(kept) and not builtin:
        text = (
            f"{ungrouped:,} images have no group. Those that look like another image are kept with "
            "it, but others may share a patient with held-out images and make the scores too high. "
            "Give each a row with its group, even with no label."
        )
        notes.append(Note(text, "caution"))
    dataset = Dataset(
        image=np.array(kept, str),
        digest=np.array([index[image] for image in kept], np.uint64),
        split=np.array([splits.split[image] for image in kept], str),
        group=np.array([splits.group[image] for image in kept], str),
        labelled=np.array([image in labels for image in kept], bool),
        targets=targets,
        classes=classes,
        task=task,
        split_given=splits.given,
        notes=notes,
        scales=annotations.scales,
        picked=np.isin(kept, list(annotations.picked)) if annotations.picked else None,
    )
    return dataset, splits


def _add_look_alikes(index: Index, annotations: Annotations, pairs: list[list[int]]) -> None:
    """Treat the look-alikes that an earlier run saved as copies, so that they stay together."""
    names = {digest: image for image, digest in index.items()}
    present = [(names[a], names[b]) for a, b in pairs if a in names and b in names]
    if present:
        count = len({image for pair in present for image in pair})
        annotations.copies += present
        annotations.notes.append(look_alike_note(count))


def _number_classes(
    annotations: Annotations, class_of_label: dict[str, str]
) -> tuple[list[str], dict[str, int]]:
    """The class names, and the class number of each label, by the label's `key`."""
    spellings = Counter(name for names in annotations.labels.values() for name in names)
    found = {key(name): name for name in sorted(spellings, key=lambda n: (spellings[n], n))}
    if len(set(class_of_label.values()) or found) < 2:
        problem = (
            f"{annotations.origin}: a study needs labels of two classes or more, but found "
            f"{listing(found.values()) or 'none'}. Give a `labels` table, or put the images in one "
            "sub-folder per class. To start with no labels, list the classes in `classes`."
        )
        causes = (note.text for note in annotations.notes if note.kind != "source")
        raise StudyError(" ".join([problem, *causes]))
    class_of_label = class_of_label or {name: name for name in in_class_order(found.values())}
    classes = list(dict.fromkeys(class_of_label.values()))
    numbers = {key(name): number for number, name in enumerate(classes)}
    numbers |= {key(label): classes.index(name) for label, name in class_of_label.items()}
    if unknown := found.keys() - numbers:
        label = found[min(unknown)]
        hint = suggestion(label, class_of_label)
        raise StudyError(f"{annotations.origin}: the label '{label}' is not in `classes`. {hint}")
    return classes, numbers


def _find_task(annotations: Annotations, class_numbers: dict[str, int], stated: str | None) -> str:
    """The task that the labels imply. It is an error if the study file states another."""
    if stated == "multi-label":
        return stated
    labels, origin = annotations.labels, annotations.origin
    not_single = [
        image
        for image, names in labels.items()
        if len({class_numbers[key(name)] for name in names}) != 1
    ]
    # A few such images among single labels are more likely mistakes than a multi-label task.
    few = len(not_single) < 0.02 * len(labels) or (len(not_single) < 3 and len(labels) >= 30)
    if not_single and (stated or few):
        raise StudyError(
            f"{origin}: {listing(not_single, 5)} must have exactly one label, like the other "
            "images. If labels can occur together, set `task: multi-label`."
        )
    task = "binary" if max(class_numbers.values()) == 1 else "multi-class"
    if stated not in (None, task):
        raise StudyError(
            f"{origin}: `task` says {stated}, but the labels are {task}. Correct or remove `task`."
        )
    return "multi-label" if not_single else task


def _sample(
    index: Index, annotations: Annotations, splits: Splits, limits: SampleSizes
) -> list[str]:
    """A random sample of each split, up to its limit. Labelled images are taken first."""
    images = annotations.images
    keys = random_keys(np.array([index[image] for image in images], np.uint64), "sample")
    order = np.lexsort((keys, np.array([image not in annotations.labels for image in images])))
    split_in_order = np.array([splits.split[image] for image in images])[order]
    keep = np.ones(len(images), bool)
    for split, limit in asdict(limits).items():
        if limit is not None:
            keep[order[split_in_order == split][limit:]] = False
    return [image for image, kept in zip(images, keep, strict=True) if kept]
