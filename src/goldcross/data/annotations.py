"""What is said of each image: by its folders, in a label table, or beside its array."""

import re
from dataclasses import dataclass, field

from goldcross.data.arrays import ARRAY_SUFFIXES, read_array_labels
from goldcross.data.names import key
from goldcross.data.sources import Source, is_container, readable
from goldcross.errors import StudyError

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_UNLABELLED_FOLDERS = {"unlabelled", "unlabeled"}


@dataclass
class Annotations:
    """Each mapping is by image name, and leaves out the images that nothing is said of."""

    labels: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, set[str]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    cut: dict[str, str] = field(default_factory=dict)  # A split of ours, in place of a random one.
    notes: list[str] = field(default_factory=list)
    origin: str = ""  # The file or folder that the labels come from.
    columns: dict[str, list[str]] = field(default_factory=dict)  # Of a table, by their role.
    dicom_groups: bool = False


def folder_splits(images: list[str]) -> dict[str, str]:
    """Folders such as `train` and `test` give a split, and so does `scans_test.zip`."""
    splits = {}
    for image in images:
        for folder in image.split("/")[:-1]:
            words = re.split(r"[\W_]+", folder.lower()) if is_container(folder) else [key(folder)]
            # `train_val.zip` says nothing of any one image.
            if len(sides := {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}) == 1:
                splits[image] = sides.pop()
    return splits


def read_layout(source: Source, images: list[str]) -> Annotations:
    """Labels from class sub-folders, or from the arrays that hold the images."""
    labels = _folder_labels(source, images)
    for name, path in source.files.items():
        if path.name.lower().endswith(ARRAY_SUFFIXES):
            with readable(path):
                stored = read_array_labels(path, source.resources)
            for row, classes in stored.items():
                labels[source.image_name(f"{name}/{row}".lstrip("/"))] = classes
    return Annotations(labels=labels)


def _folder_labels(source: Source, images: list[str]) -> dict[str, list[str]]:
    def says_class(folder: str) -> bool:
        return not is_container(folder) and key(folder) not in SPLIT_NAMES

    paths = {image: tuple(filter(says_class, image.split("/")[:-1])) for image in images}
    paths = {
        image: path
        for image, path in paths.items()
        if path and _UNLABELLED_FOLDERS.isdisjoint(map(key, path))
    }
    # Folders that wrap all the others, as archives often have, say nothing.
    wrappers = 0
    distinct = set(paths.values())
    while len(level := {path[wrappers] for path in distinct if path[wrappers:]}) == 1:
        wrappers += len(level)
    for image, path in paths.items():
        if len(path) > wrappers + 1:
            raise StudyError(
                f"{source}: cannot tell which folder of '{image}' is its class. Keep one level "
                "of class sub-folders, or give a `labels` table."
            )
    return {image: [path[wrappers]] for image, path in paths.items() if path[wrappers:]}
