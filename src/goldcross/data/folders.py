"""Read classes and splits from the folders or the arrays that hold the images."""

import re
from collections import Counter, defaultdict

from goldcross.base.errors import StudyError, listing
from goldcross.data.annotations import Annotations
from goldcross.data.arrays import ARRAY_SUFFIXES, read_array_labels
from goldcross.data.finder import Folders
from goldcross.data.group_clues import is_group_name
from goldcross.data.names import SPLIT_NAMES, key, split_named, words
from goldcross.data.sources import Source, is_container, readable
from goldcross.data.spellings import means_no_label

# With a number or a letter after them, these words name a part of a data set and not a class.
_PARTS_OF_A_SET = {"site", "center", "centre", "hospital", "batch", "part", "fold", "scanner"}
_PARTS_OF_A_SET |= {"series", "scan", "study", "visit", "exam", "session", "p", "pt", "pat", "sub"}
_IMAGE_FOLDERS = {"images", "image", "imgs", "img"}
_LEAST_IDS = 6


def folder_splits(images: list[str]) -> dict[str, str]:
    """The split of each image in a folder such as `train`, `Test Set` or `scans_test.zip`."""
    splits = {
        folder: _split_of_folder(folder)
        for folder in {image.rpartition("/")[0] for image in images}
    }
    return {image: split for image in images if (split := splits[image.rpartition("/")[0]])}


def _split_of_folder(path: str) -> str | None:
    for folder in reversed(path.split("/")):
        named = {SPLIT_NAMES[word] for word in words(folder) if word in SPLIT_NAMES}
        # An archive that names two splits, such as `train_val.zip`, gives no split.
        named_by_archive = is_container(folder) and len(named) == 1
        if split := named.pop() if named_by_archive else split_named(folder):
            return split
    return None


def read_folder_and_array_labels(
    source: Source, images: list[str], stated: list[str], annotations: Annotations
) -> None:
    """Add the labels that class folders and label arrays give. `stated` are the study's classes."""
    _read_class_folders(source, images, set(map(key, stated)), annotations)
    for name, path in source.files.items():
        if path.name.lower().endswith(ARRAY_SUFFIXES):
            with readable(path):
                stored = read_array_labels(path, source.resources)
            for row, classes in stored.items():
                image = source.image_name(f"{name}/{row}".lstrip("/"))
                if image not in annotations.left_out:
                    annotations.labels[image] = classes


def _read_class_folders(
    source: Source, images: list[str], stated: set[str], annotations: Annotations
) -> None:
    def may_be_class(folder: str) -> bool:
        structural = is_container(folder) or split_named(folder) or key(folder) in _IMAGE_FOLDERS
        return key(folder) in stated or not structural

    folders = Counter(image.rpartition("/")[0] for image in images)
    paths = {place: tuple(filter(may_be_class, place.split("/"))) for place in folders if place}
    no_label_folders = {
        place: name
        for place, path in paths.items()
        for name in path
        if means_no_label(name) and key(name) not in stated
    }
    # A folder such as `unlabelled` is clear enough, but `unknown` may be meant as a class.
    unclear = [place for place, name in no_label_folders.items() if "label" not in key(name)]
    if count := sum(folders[place] for place in unclear):
        names = listing(map(repr, sorted(set(no_label_folders.values()))))
        annotations.add_note(
            f"{count:,} images in the folders {names} count as unlabelled. If one is a class, "
            "list all the classes in `classes`."
        )
    paths = {place: path for place, path in paths.items() if path and place not in no_label_folders}
    # A class that `classes` lists may be one word of a folder's name, as in `study1_positive`.
    class_words = {
        place: stated.intersection(words(" ".join(path))) for place, path in paths.items()
    }
    exact = any(key(name) in stated for path in paths.values() for name in path)
    if class_words and not exact and all(len(found) == 1 for found in class_words.values()):
        paths = {place: tuple(found) for place, found in class_words.items()}
    present = {name for path in paths.values() for name in path}
    if stated and present and _letters(present).isdisjoint(_letters(stated)):
        annotations.add_note("No folder is named after a class, so the folders give no labels.")
        return
    level = _class_level(source, set(paths.values()), stated)
    for image in images:
        if len(path := paths.get(image.rpartition("/")[0], ())) > level:
            annotations.labels[image] = [path[level]]


def _letters(names: set[str]) -> set[str]:
    return {"".join(words(key(name))) for name in names}


def _class_level(source: Source, paths: set[Folders], stated: set[str]) -> int:
    """The depth of the class folders. Other levels hold one folder, or patients or sites."""
    parents: dict[int, dict[str, set[Folders]]] = defaultdict(lambda: defaultdict(set))
    for path in paths:
        for level, name in enumerate(path):
            parents[level][key(name)].add(path[:level])
    varying = [level for level, names in parents.items() if len(names) > 1]
    if listed := [level for level in varying if parents[level].keys() <= stated]:
        return listed[0]
    candidates = [level for level in varying if not _are_sites_or_patients(list(parents[level]))]
    if varying and not candidates:
        raise StudyError(
            f"{source}: its folders ({listing(sorted(parents[varying[0]]), 3)}) look like patients "
            "or sites, and not like classes. Give a `labels` table, or list them in `classes`."
        )
    candidates = (
        [level for level in candidates if not _are_ids(parents[level])]
        if candidates[1:]
        else candidates
    )
    level = candidates[0] if candidates else max(parents, default=0)
    # If only some images are in a further sub-folder, that folder may be a class too.
    uneven = [
        deeper
        for deeper in parents
        if deeper > level and deeper not in varying and _some_paths_end_at(paths, deeper)
    ]
    if len(candidates) > 1 or uneven or (varying and not candidates):
        deepest = min(paths, key=lambda path: (-len(path), path))
        raise StudyError(
            f"{source}: cannot tell which folder of '{'/'.join(deepest)}' is "
            "the class. Keep one level of class sub-folders, list them in `classes`, or give a "
            "`labels` table."
        )
    return level


def _are_sites_or_patients(names: list[str]) -> bool:
    """Whether all the folders have names such as `patient017` or `site_b`."""

    def is_part(name_words: list[str]) -> bool:
        numbered = len(name_words) == 2 and (len(name_words[1]) == 1 or name_words[1].isdecimal())
        return bool(numbered) and (
            name_words[0] in _PARTS_OF_A_SET or _names_a_patient(name_words[0])
        )

    return all(is_part(words(re.sub(r"(?<=site)(?=\w$)", " ", name))) for name in names)


def _names_a_patient(word: str) -> bool:
    # Folders such as `group1` and `lesion2` may well be classes.
    return is_group_name(word) and word not in ("group", "lesion")


def _are_ids(parents: dict[str, set[Folders]]) -> bool:
    """Whether the folders of one level are ids. `parents` gives the paths above each of them.

    Ids are many, and mostly numbered. Short numbers that recur under several parents may be
    classes.
    """
    if len(parents) < _LEAST_IDS:
        return False
    recur = any(len(above) > 1 for above in parents.values())
    if all(re.search(r"\d", name) for name in parents):
        return not (recur and all(len(name) <= 2 for name in parents))
    return not recur and len(parents) >= 2 * _LEAST_IDS


def _some_paths_end_at(paths: set[Folders], level: int) -> bool:
    return any(len(path) == level for path in paths)
