"""Read classes and splits from the folders or the arrays that hold the images."""

import re
from collections import Counter, defaultdict

from goldcross.base.errors import StudyError, listing
from goldcross.data.annotations import Annotations
from goldcross.data.arrays import ARRAY_SUFFIXES, read_array_labels
from goldcross.data.group_clues import is_group_name
from goldcross.data.names import SPLIT_NAMES, key, split_named, words
from goldcross.data.sources import Source, is_container, readable
from goldcross.data.spellings import means_no_label

Folders = tuple[str, ...]

_PARTS_OF_A_SET = {"site", "center", "centre", "hospital", "batch", "part", "fold", "scanner"}
_PARTS_OF_A_SET |= {"series", "scan", "study", "visit", "exam", "session", "p", "pt", "pat", "sub"}
_IMAGE_FOLDERS = {"images", "image", "imgs", "img"}
_LEAST_IDS = 6


def folder_splits(images: list[str]) -> dict[str, str]:
    """Folders such as `train` and `Test Set` give a split, and so does `scans_test.zip`."""
    sides = {folder: _side(folder) for folder in {image.rpartition("/")[0] for image in images}}
    return {image: side for image in images if (side := sides[image.rpartition("/")[0]])}


def _side(path: str) -> str | None:
    for folder in reversed(path.split("/")):
        named = {SPLIT_NAMES[word] for word in words(folder) if word in SPLIT_NAMES}
        # `train_val.zip` says nothing of any one image.
        if side := named.pop() if is_container(folder) and len(named) == 1 else split_named(folder):
            return side
    return None


def read_folder_and_array_labels(
    source: Source, images: list[str], stated: list[str], annotations: Annotations
) -> None:
    """Add the labels of class folders, and of arrays. `stated` are the study's class names."""
    _read_class_folders(source, images, set(map(key, stated)), annotations)
    for name, path in source.files.items():
        if path.name.lower().endswith(ARRAY_SUFFIXES):
            with readable(path):
                stored = read_array_labels(path, source.resources)
            for row, classes in stored.items():
                if (
                    image := source.image_name(f"{name}/{row}".lstrip("/"))
                ) not in annotations.left_out:
                    annotations.labels[image] = classes


def _read_class_folders(
    source: Source, images: list[str], stated: set[str], annotations: Annotations
) -> None:
    def may_be_class(folder: str) -> bool:
        plain = is_container(folder) or split_named(folder) or key(folder) in _IMAGE_FOLDERS
        return key(folder) in stated or not plain

    folders = Counter(image.rpartition("/")[0] for image in images)
    paths = {own: tuple(filter(may_be_class, own.split("/"))) for own in folders if own}
    marks = {
        own: name
        for own, path in paths.items()
        for name in path
        if means_no_label(name) and key(name) not in stated
    }
    if count := sum(folders[own] for own, name in marks.items() if "label" not in key(name)):
        names = listing(map(repr, sorted(set(marks.values()))))
        annotations.add_note(
            f"{count:,} images in the folders {names} count as unlabelled. If one is a class, "
            "list all the classes in `classes`."
        )
    paths = {own: path for own, path in paths.items() if path and own not in marks}
    # A class that `classes` lists may be one word of a folder's name, as in `study1_positive`.
    worded = {own: stated.intersection(words(" ".join(path))) for own, path in paths.items()}
    exact = any(key(name) in stated for path in paths.values() for name in path)
    if worded and not exact and all(len(found) == 1 for found in worded.values()):
        paths = {own: tuple(found) for own, found in worded.items()}
    level = _class_level(source, set(paths.values()), stated)
    for image in images:
        if len(path := paths.get(image.rpartition("/")[0], ())) > level:
            annotations.labels[image] = [path[level]]


def _class_level(source: Source, paths: set[Folders], stated: set[str]) -> int:
    """The one level of folders that is neither a wrapper nor a level of patients or sites."""
    parents: dict[int, dict[str, set[Folders]]] = defaultdict(lambda: defaultdict(set))
    for path in paths:
        for level, name in enumerate(path):
            parents[level][key(name)].add(path[:level])
    varying = [level for level, names in parents.items() if len(names) > 1]
    if listed := [level for level in varying if parents[level].keys() <= stated]:
        return listed[0]
    named = [level for level in varying if not _are_parts(list(parents[level]))]
    if varying and not named:
        raise StudyError(
            f"{source}: its folders ({listing(sorted(parents[varying[0]]), 3)}) look like patients "
            "or sites, and not like classes. Give a `labels` table, or list them in `classes`."
        )
    named = [level for level in named if not _are_ids(parents[level])] if named[1:] else named
    level = named[0] if named else max(parents, default=0)
    # Below the class, a lone folder of another name may hold anything.
    odd = [own for own in parents if own > level and own not in varying and _is_odd(paths, own)]
    if len(named) > 1 or odd or (varying and not named):
        deepest = min(paths, key=lambda path: (-len(path), path))
        raise StudyError(
            f"{source}: cannot tell which folder of '{'/'.join(deepest)}' is "
            "the class. Keep one level of class sub-folders, list them in `classes`, or give a "
            "`labels` table."
        )
    return level


def _are_parts(names: list[str]) -> bool:
    """Such as `patient017` or `site_b`."""

    def is_part(own: list[str]) -> bool:
        numbered = len(own) == 2 and (len(own[1]) == 1 or own[1].isdecimal())
        return bool(numbered) and (own[0] in _PARTS_OF_A_SET or _names_a_patient(own[0]))

    return all(is_part(words(re.sub(r"(?<=site)(?=\w$)", " ", name))) for name in names)


def _names_a_patient(word: str) -> bool:
    return is_group_name(word) and word not in ("group", "lesion")  # These may number classes.


def _are_ids(parents: dict[str, set[Folders]]) -> bool:
    """Many numbered folders. Small numbers that recur under several parents may be classes."""
    if len(parents) < _LEAST_IDS:
        return False
    recur = any(len(above) > 1 for above in parents.values())
    if all(re.search(r"\d", name) for name in parents):
        return not (recur and all(len(name) <= 2 for name in parents))
    return not recur and len(parents) >= 2 * _LEAST_IDS


def _is_odd(paths: set[Folders], level: int) -> bool:
    return any(len(path) == level for path in paths)
