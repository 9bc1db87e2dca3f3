"""Read new labelled images as a study would, and predict them with an exported model."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError, listing
from goldcross.data.annotations import Annotations
from goldcross.data.index import index_images
from goldcross.data.intake import annotate, require_text_names
from goldcross.data.names import key
from goldcross.data.settings import LabelSettings
from goldcross.data.sources import Source
from goldcross.data.splits import connected_groups
from goldcross.data.survey import survey_images
from goldcross.model.exported import ExportedModel, Preprocessing
from goldcross.model.labelled import LabelledPredictions
from goldcross.model.predictions import Embed, predict_images, require_images


@dataclass(frozen=True)
class NewImages:
    predictions: LabelledPredictions
    unlabelled: int  # How many images were left out for having no label.
    unlike_pool: int  # How many of the labelled ones are unlike the model's pool.
    notes: list[str]  # On how the labels were read. They name no image.


def predict_labelled(
    model: ExportedModel,
    images: Path,
    tables: list[Path],
    settings: LabelSettings,
    embed: Embed | None = None,
) -> NewImages:
    """Predict the images that have a label. With no `tables`, the labels are the class folders.

    The model's classes and task replace those of the `settings`, and any split is ignored.
    """
    require_images(images)
    for table in tables:
        if not table.exists():
            raise StudyError(f"{table}: does not exist. Check the path after --labels.")
    classes, task = model.settings.classes, model.settings.task
    class_of_label = {name: name for name in classes} | model.settings.class_of_label
    settings = replace(settings, classes=[*class_of_label.items()], task=task, keep_split=False)
    with tempfile.TemporaryDirectory() as scratch:
        source = Source(images, scratch)
        require_text_names(source, list(index := index_images(source)))
        survey = survey_images(source, index)
        if survey.problems:
            raise StudyError(survey.problems)
        found = annotate(settings, source, index, survey, next(iter(tables), None), tables[1:])
        used = {name: index[name] for name in sorted(found.images)}
        labelled = {name: digest for name, digest in used.items() if name in found.labels}
        targets = _targets(list(labelled), found, class_of_label, model.settings)
        predicted = predict_images(model, source, labelled, embed)
    members = connected_groups(used, found.groups, found.copies)
    group_of = {name: group for group, names in members.items() for name in names}
    predictions = LabelledPredictions(
        classes,
        task,
        images=np.array(list(labelled)),
        groups=np.array([group_of[name] for name in labelled]),
        targets=targets,
        probabilities=np.array([predicted[name].probabilities for name in labelled], float),
    )
    return NewImages(
        predictions,
        unlabelled=len(used) - len(labelled),
        unlike_pool=sum(bool(own.unlike_pool) for own in predicted.values()),
        notes=[note.text for note in found.notes if note.kind != "source"],
    )


def _targets(
    images: list[str], found: Annotations, class_of_label: dict[str, str], model: Preprocessing
) -> np.ndarray:
    """(images, classes) of bool, in the order of the model's classes."""
    if not images:
        raise StudyError(
            f"{found.origin}: no image has a label. Give a table with --labels, or put the images "
            f"in one sub-folder for each class: {listing(model.classes)}."
        )
    column = {key(label): model.classes.index(name) for label, name in class_of_label.items()}
    labels = {label for image in images for label in found.labels[image]}
    if unknown := sorted(label for label in labels if key(label) not in column):
        raise StudyError(
            f"{found.origin}: the model has no class {listing(map(repr, unknown))}. Its classes "
            f"are {listing(map(repr, model.classes), 20)}. Rename or remove those labels."
        )
    targets = np.zeros((len(images), len(model.classes)), bool)
    for row, image in enumerate(images):
        targets[row, [column[key(label)] for label in found.labels[image]]] = True
    not_single = np.array(images)[targets.sum(axis=1) != 1]
    if model.task != "multi-label" and len(not_single):
        raise StudyError(
            f"{found.origin}: {listing(not_single, 5)} must have exactly one label, since the "
            f"model is {model.task}."
        )
    return targets
