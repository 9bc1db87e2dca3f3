"""Read a built-in data set's labels, groups and splits from its official files."""

from goldcross.base.errors import StudyError
from goldcross.data.annotations import Annotations
from goldcross.data.builtin import isic2019, load_builtin, nih_cxr14, pcam
from goldcross.data.folders import folder_splits, read_folder_and_array_labels
from goldcross.data.index import Index
from goldcross.data.settings import LabelSettings
from goldcross.data.sources import Source

# The readers of official label tables, by the name that a YAML file gives as its `reader`.
READERS = {"isic2019": isic2019.read, "nih_cxr14": nih_cxr14.read, "pcam": pcam.read}


def read_builtin(settings: LabelSettings, source: Source, index: Index) -> Annotations:
    """The annotations of the images in `index`. An image with no official label is left out."""
    builtin = load_builtin(str(settings.builtin))
    read = READERS[builtin.reader] if builtin.reader else _read_arrays_or_folders
    annotations = read(source, index, settings)
    labels = {image: annotations.labels[image] for image in index if image in annotations.labels}
    annotations.labels, annotations.origin = labels, str(source.path)
    annotations.left_out = {image: "" for image in index if image not in labels}
    annotations.splits = annotations.splits or folder_splits(list(labels))

    if builtin.caveat:
        annotations.add_note(builtin.caveat)
    if builtin.caution:
        annotations.add_note(builtin.caution, "caution")
    if not source.downloaded:
        annotations.add_note(
            "It is read from files at hand, not checked against the official hashes."
        )
    elif len(labels) < builtin.images:
        raise StudyError(
            f"{source}: holds {len(labels):,} of the {builtin.images:,} images, so a download has "
            "been removed. Delete the empty folder that it was in, and run again."
        )
    if len(labels) < builtin.images:
        annotations.add_note(
            f"The files hold a subset: {len(labels):,} of the official {builtin.images:,} images."
        )
    if count := len(annotations.left_out):
        annotations.add_note(
            f"{count:,} images have no class in the official table, and are left out."
        )
    return annotations


def _read_arrays_or_folders(source: Source, index: Index, settings: LabelSettings) -> Annotations:
    """A row of flags that are all 0, as ChestMNIST has them, gets the label `none`."""
    found = Annotations()
    read_folder_and_array_labels(source, list(index), list(dict(settings.classes)), found)
    return Annotations(labels={image: names or ["none"] for image, names in found.labels.items()})
