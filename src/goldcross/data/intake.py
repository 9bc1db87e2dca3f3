"""Read a user's images and labels, and name all that is wrong with them in one message."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from goldcross.base.errors import StudyError, counted, listing
from goldcross.base.files import Location, Settings, read_json
from goldcross.data.annotations import Annotations
from goldcross.data.builtin.readers import read_builtin
from goldcross.data.dataset import Dataset
from goldcross.data.exports import exported_tables
from goldcross.data.finder import ImageFinder
from goldcross.data.folder_copies import find_folder_copies
from goldcross.data.folders import folder_splits, read_layout
from goldcross.data.group_clues import column_clues, dicom_clues, path_clues
from goldcross.data.groups import find_groups
from goldcross.data.index import Index, dicom_identities, index_images
from goldcross.data.label_table import read_label_tables
from goldcross.data.labels import build_dataset, in_order
from goldcross.data.masks import find_masks
from goldcross.data.names import key
from goldcross.data.sources import Source
from goldcross.data.spellings import tidy_labels
from goldcross.data.splits import Splits
from goldcross.data.survey import Survey, survey_images

_MOST_CONFLICTS = 0.1  # As a share of the labelled pictures.


@dataclass(frozen=True)
class Intake:
    index: Index
    survey: Survey
    said: Annotations
    dataset: Dataset
    splits: Splits


def take_in(
    settings: Settings,
    source: Source,
    table: Location | None = None,
    more_tables: list[str] | None = None,
    saved_split: Location | None = None,
    index: Index | None = None,
) -> Intake:
    index = index or index_images(source)
    require_text_names(source, list(index))
    # A built-in data set is read as its makers define it, so its pictures need no survey.
    survey = Survey() if settings.get("builtin") else survey_images(source, index)
    try:
        said = annotate(settings, source, index, survey, table, more_tables or [])
        if not survey.problems:
            return Intake(index, survey, said, *build_dataset(settings, index, said, saved_split))
    except StudyError as error:
        raise StudyError("\n".join(filter(None, [str(error), survey.problems]))) from error
    raise StudyError(survey.problems)


def write_labels(
    spec: Settings,
    output: Location,
    source: Source,
    images: Location,
    table: Location | None,
    more_tables: list[str],
) -> None:
    saved_split, index = spec["saved_split"], read_json(images)
    dataset = take_in(spec["settings"], source, table, more_tables, saved_split, index).dataset
    if spec["content"] not in (None, dataset.fingerprint):
        raise StudyError(f"{table or source}: has changed since this run began. Run again.")
    dataset.save(output)


def require_text_names(where: object, names: list[str]) -> None:
    """Python holds the bytes of a name that is not UTF-8 as surrogates, which no page can show."""
    if odd := [name for name in names if name != name.encode(errors="replace").decode()]:
        shown = (
            name.encode(errors="surrogateescape").decode(errors="backslashreplace")
            for name in [str(where), *odd]
        )
        raise StudyError(
            f"{next(shown)}: these names are not UTF-8 text: {listing(shown, 3)}. An old archive "
            "has left them in its own encoding. Rename them, by hand or with "
            "`convmv -r -f latin1 -t utf8 --notest FOLDER`."
        )


def annotate(
    settings: Settings,
    source: Source,
    index: Index,
    survey: Survey,
    table: Location | None = None,
    more_tables: list[str] | None = None,
) -> Annotations:
    if builtin := settings.get("builtin"):
        said = read_builtin(builtin, source, index, settings["split"])
        said.stand_ins = {image: "" for image in index if image not in said.labels}
        said.splits = said.splits or folder_splits(list(said.labels))
        said.origin = str(source.path)
        return said
    said = Annotations(origin=str(table or source.path))
    if not settings.get("keep_companions"):
        _leave_out_companions(index, survey, said, folders_are_classes=not table)
    images = [image for image in in_order(index) if image not in said.stand_ins]
    _read_labels(
        settings, source, {image: index[image] for image in images}, said, table, more_tables
    )
    _settle_conflicting_copies(index, said, settings["task"])
    images = [image for image in images if image not in said.stand_ins]
    said.splits = folder_splits(images) | said.splits if settings.get("keep_split", True) else {}
    said.scales = survey.scales(images)
    if dim := survey.count_dim(images, said.scales):
        said.notes.append(
            f"On the set's one intensity scale, {dim:,} images span fewer than 8 grey levels. "
            "If the set mixes bit depths or units, convert all images to one."
        )

    stated = settings["columns"]["group"]
    clues = column_clues(said.other_columns, stated=stated is not None)
    if search := searches_for_groups(settings):
        if survey.of(images)["is_dicom"].any():
            clues += dicom_clues(dicom_identities(source, index), certain=stated is None)
        classes = {key(name) for own in said.labels.values() for name in own}
        clues += path_clues(images, classes, said.splits)
    find_groups(images, said, survey, clues, search=search)
    said.notes = list(dict.fromkeys(said.notes))
    return said


def searches_for_groups(settings: Settings) -> bool:
    wanted = settings.get("find_groups", True) and settings["columns"]["group"] != []
    return wanted and not settings.get("builtin")


def _leave_out_companions(
    index: Index, survey: Survey, said: Annotations, *, folders_are_classes: bool
) -> None:
    masks = dict.fromkeys(find_masks(list(index), survey), "")
    rest = {image: digest for image, digest in index.items() if image not in masks}
    copies = find_folder_copies(rest, folders_are_classes=folders_are_classes)
    said.stand_ins = masks | copies
    kinds = {"masks or overlays": masks, "a second copy of a folder": copies}
    said.notes += [
        f"Left out, as {what}: {counted(len(found), 'file')}. "
        "To keep them, set `keep_companions: true`."
        for what, found in kinds.items()
        if found
    ]


def _read_labels(
    settings: Settings,
    source: Source,
    index: Index,
    said: Annotations,
    table: Location | None,
    more_tables: list[str] | None,
) -> None:
    finder, stated = ImageFinder(index, source.path, index), [*dict(settings["classes"]).items()]
    names = [name for pair in stated for name in pair]
    if not table:
        exports = exported_tables(source)
        if not exports:
            read_layout(source, list(index), names, said)
        for path, folder in exports.items():
            read_label_tables([path], finder, said, settings, first=True, within=folder)
    paths = [Path(path) for path in [table, *(more_tables or ())] if path]
    read_label_tables(paths, finder, said, settings, first=bool(table))
    if table and not said.columns["label"]:  # The table gives only groups or a split.
        read_layout(source, list(index), names, said)
    tidy_labels(said, names, settings.get("uncertain"))


def _settle_conflicting_copies(index: Index, said: Annotations, task: str | None) -> None:
    """One file under two labels has both, as in CVAT's class folders, or else has no sure one."""
    copies = defaultdict(list)
    for image in sorted(said.labels):
        copies[index[image]].append(image)
    conflicts = [
        own
        for own in copies.values()
        if len(own) > 1 and len({frozenset(map(key, said.labels[image])) for image in own}) > 1
    ]
    if not conflicts:
        return
    many = len(conflicts) > max(4, _MOST_CONFLICTS * len(copies))
    in_conflict = {image for own in conflicts for image in own}
    alone = {name for image, own in said.labels.items() if image not in in_conflict for name in own}
    classes = {name for own in said.labels.values() for name in own}
    one_name = all(len({image.rpartition("/")[2] for image in own}) == 1 for own in conflicts)
    if not said.lines and (
        task == "multi-label" or (not task and many and one_name and len(alone) == len(classes) > 2)
    ):
        for first, *others in conflicts:
            said.labels[first] = [name for own in (first, *others) for name in said.labels.pop(own)]
            said.stand_ins |= dict.fromkeys(others, first)
        said.notes.append(
            f"{len(conflicts):,} images are in several class folders, and have each class."
        )
    elif many:
        raise StudyError(
            f"{said.origin}: {len(conflicts):,} pictures occur more than once with different "
            f"labels, such as {listing(conflicts[0], 2)}. Remove the spare copies, or a folder "
            "that is no class. If an image in several class folders has each class, "
            "set `task: multi-label`."
        )
    else:
        said.labels = {image: own for image, own in said.labels.items() if image not in in_conflict}
        said.notes.append(
            f"{len(conflicts):,} pictures occur more than once with different labels, so they "
            "count as unlabelled."
        )
