"""Read a data set's images and labels. `take_in` is the entry point of this package."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from goldcross.base.errors import StudyError, counted, listing
from goldcross.base.files import Location
from goldcross.data.annotations import Annotations
from goldcross.data.answer_labels import AnswerReader, GivenAnswers, apply_answers
from goldcross.data.builtin.readers import read_builtin
from goldcross.data.dataset import Dataset
from goldcross.data.exports import exported_tables
from goldcross.data.finder import ImageFinder
from goldcross.data.folder_copies import find_folder_copies
from goldcross.data.folders import folder_splits, read_folder_and_array_labels
from goldcross.data.group_clues import column_clues, dicom_clues, path_clues
from goldcross.data.groups import find_groups
from goldcross.data.index import Index, dicom_identities, index_images
from goldcross.data.label_table import read_label_tables
from goldcross.data.labels import build_dataset
from goldcross.data.masks import find_masks
from goldcross.data.names import key
from goldcross.data.set_aside import set_aside
from goldcross.data.settings import LabelSettings
from goldcross.data.sources import Source
from goldcross.data.spellings import tidy_labels
from goldcross.data.splits import Splits
from goldcross.data.survey import Survey, survey_images

# If a larger share of the labelled pictures occurs under two labels, that is no occasional mistake.
_MOST_CONFLICTS = 0.1


@dataclass(frozen=True)
class Intake:
    """The data set, with what was found on the way to it."""

    index: Index
    survey: Survey
    annotations: Annotations
    dataset: Dataset
    splits: Splits


def take_in(
    settings: LabelSettings,
    source: Source,
    table: Location | None = None,
    more_tables: Sequence[Location] | None = None,
    saved_split: Location | None = None,
    index: Index | None = None,
    answers: GivenAnswers | None = None,
) -> Intake:
    """Read the images and labels, find the groups, and split them.

    Without a `table`, the labels come from class folders, arrays or a labelling tool's export.
    `saved_split` is a JSON file of an earlier `Splits.to_save`, whose images keep their split. An
    `index` saves hashing the images again. One error lists the faults of both images and labels.
    """
    index = index or index_images(source)
    require_text_names(source, list(index))
    # A built-in data set is read as its makers define it, with no search for masks or copies.
    survey = Survey() if settings.builtin else survey_images(source, index)
    try:
        annotations = annotate(settings, source, index, survey, table, more_tables or (), answers)
        if not survey.problems:
            dataset, splits = build_dataset(settings, index, annotations, saved_split)
            if settings.set_aside:
                dataset = set_aside(dataset, settings.set_aside)
            return Intake(index, survey, annotations, dataset, splits)
    except StudyError as error:
        raise StudyError("\n".join(filter(None, [str(error), survey.problems]))) from error
    raise StudyError(survey.problems)


def require_text_names(where: object, names: list[str]) -> None:
    """Refuse names that are not UTF-8. Python holds them as surrogates, which no page can show."""
    if invalid := [name for name in names if name != name.encode(errors="replace").decode()]:
        shown = (
            name.encode(errors="surrogateescape").decode(errors="backslashreplace")
            for name in [str(where), *invalid]
        )
        raise StudyError(
            f"{next(shown)}: these names are not UTF-8 text: {listing(shown, 3)}. They probably "
            "come from an old archive with another encoding. Rename them, by hand or with "
            "`convmv -r -f latin1 -t utf8 --notest FOLDER`."
        )


def annotate(
    settings: LabelSettings,
    source: Source,
    index: Index,
    survey: Survey,
    table: Location | None = None,
    more_tables: Sequence[Location] = (),
    answers: GivenAnswers | None = None,
) -> Annotations:
    """Decide which images to use, and collect their labels, groups and given splits."""
    if settings.builtin:
        annotations = read_builtin(settings, source, index)
        annotations.images = _images_to_use(index, annotations)
        return annotations

    annotations = Annotations(origin=str(table or source.path))
    if not settings.keep_companions:
        _leave_out_companions(index, survey, annotations, folders_are_classes=not table)
    used = {image: index[image] for image in _images_to_use(index, annotations)}
    _read_labels(settings, source, used, annotations, table, more_tables)
    _resolve_conflicting_copies(index, annotations, settings.task)
    images = annotations.images = [image for image in used if image not in annotations.left_out]
    annotations.own_labels = annotations.labels
    if answers:
        reader = AnswerReader.of({own: index[own] for own in images}, annotations.labels, settings)
        apply_answers(answers, reader, annotations, skip_missing=settings.skip_missing)
    annotations.splits = folder_splits(images) | annotations.splits if settings.keep_split else {}
    annotations.scales = survey.scales(images)
    if dim := survey.count_dim(images, annotations.scales):
        annotations.add_note(
            f"On the set's one intensity scale, {dim:,} images span fewer than 8 grey levels. "
            "If the set mixes bit depths or units, convert all images to one."
        )

    groups_named = settings.columns.group is not None
    clues = column_clues(annotations.other_columns, stated=groups_named)
    if settings.searches_for_groups:
        if survey.of(images)["is_dicom"].any():
            clues += dicom_clues(dicom_identities(source, index), certain=not groups_named)
        classes = {key(name) for names in annotations.labels.values() for name in names}
        clues += path_clues(images, classes, annotations.splits)
    find_groups(images, annotations, survey, clues, search=settings.searches_for_groups)
    return annotations


def _images_to_use(index: Index, annotations: Annotations) -> list[str]:
    images = (image for image in index if image not in annotations.left_out)
    return sorted(images, key=lambda image: (index[image], image))


def _leave_out_companions(
    index: Index, survey: Survey, annotations: Annotations, *, folders_are_classes: bool
) -> None:
    """Companions are files that come with the images: masks, overlays and copied folders."""
    masks = dict.fromkeys(find_masks(list(index), survey), "")
    rest = {image: digest for image, digest in index.items() if image not in masks}
    copies = find_folder_copies(rest, folders_are_classes=folders_are_classes)
    annotations.left_out = masks | copies
    for what, found in {"masks or overlays": masks, "a second copy of a folder": copies}.items():
        if found:
            annotations.add_note(
                f"Left out, as {what}: {counted(len(found), 'file')}. "
                "To keep them, set `keep_companions: true`."
            )


def _read_labels(
    settings: LabelSettings,
    source: Source,
    index: Index,
    annotations: Annotations,
    table: Location | None,
    more_tables: Sequence[Location],
) -> None:
    finder = ImageFinder(index, source.path, index)
    class_names = [name for pair in settings.classes for name in pair]
    if not table:
        exports = exported_tables(source)
        if not exports:
            read_folder_and_array_labels(source, list(index), class_names, annotations)
        for path, folder in exports.items():
            read_label_tables([path], finder, annotations, settings, has_main=True, within=folder)
    paths = [Path(path) for path in [table, *more_tables] if path]
    read_label_tables(paths, finder, annotations, settings, has_main=bool(table))
    if table and not annotations.columns["label"]:  # The table gives only groups or a split.
        read_folder_and_array_labels(source, list(index), class_names, annotations)
    tidy_labels(annotations, class_names, settings.uncertain)


def _resolve_conflicting_copies(index: Index, annotations: Annotations, task: str | None) -> None:
    """Handle identical files that have different labels.

    CVAT exports a multi-label image into the folder of each of its classes, so such an image gets
    them all. In other data, a few conflicts become unlabelled, and many are an error.
    """
    labels, by_digest = annotations.labels, defaultdict(list)
    for image in sorted(labels):
        by_digest[index[image]].append(image)
    conflicts = [
        copies
        for copies in by_digest.values()
        if len(copies) > 1 and len({frozenset(map(key, labels[image])) for image in copies}) > 1
    ]
    if not conflicts:
        return
    many = len(conflicts) > max(4, _MOST_CONFLICTS * len(by_digest))
    in_conflict = {image for copies in conflicts for image in copies}
    undisputed = {image: names for image, names in labels.items() if image not in in_conflict}
    classes = {name for names in labels.values() for name in names}
    looks_multi_label = (
        many
        and len(classes) > 2
        and classes == {name for names in undisputed.values() for name in names}
        and all(len({image.rpartition("/")[2] for image in copies}) == 1 for copies in conflicts)
    )
    from_folders = not annotations.lines
    if from_folders and (task == "multi-label" or (not task and looks_multi_label)):
        for first, *others in conflicts:
            labels[first] = [name for image in (first, *others) for name in labels.pop(image)]
            annotations.left_out |= dict.fromkeys(others, first)
        annotations.add_note(
            f"{len(conflicts):,} images are in several class folders, and have each class."
        )
    elif many:
        raise StudyError(
            f"{annotations.origin}: {len(conflicts):,} pictures occur more than once with "
            f"different labels, such as {listing(conflicts[0], 2)}. Remove the spare copies, or "
            "any folder that is not a class. If an image in several class folders has each of "
            "those classes, set `task: multi-label`."
        )
    else:
        annotations.labels = undisputed
        annotations.add_note(
            f"{len(conflicts):,} pictures occur more than once with different labels, so they "
            "count as unlabelled."
        )
