"""The last check for leaks: images whose embeddings are as close as those of one patient.

It finds the groups that no column, file name or DICOM tag revealed.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.files import Location, read_json, write_json
from goldcross.core.twins import (
    chance_of_a_gap,
    components,
    is_collapsed,
    mutual_neighbours,
    nearest_neighbours,
    pairs_before_a_gap,
    without_whole_classes,
)
from goldcross.data.dataset import ASIDE, UNUSED, Dataset
from goldcross.data.notes import Note
from goldcross.data.splits import without_test_leaks


class _Test(NamedTuple):
    """One way to show that a data set has more look-alikes than chance explains."""

    gap: float  # The largest ratio of a look-alike's distance to the next neighbour's.
    times_chance: float  # Look-alikes must be this many times as common as by chance.
    least_share: float  # At least this share of the labelled images must have one.


FORMAT = 1
_FEW_AND_CLOSE, _MANY_AND_LESS_CLOSE = _Test(0.65, 4, 0.05), _Test(0.8, 2.5, 0.15)
_LEAST_IMAGES = 8
_MOST_DIMENSIONS = 512
_HOW_TO_DECLINE = "If they are unrelated, set `find_groups: false`."


def with_look_alike_groups(
    dataset: Dataset, vectors: np.ndarray, name: str, *, keep_test: bool
) -> Dataset:
    """The data set with its look-alikes joined into groups, for cross-validation.

    `vectors` holds the embeddings, of shape (rows, features), and `name` is the data set's, for
    messages. The test split that `Dataset.pooled` keeps does not change, so the look-alikes of its
    images become unused.
    """
    pairs = look_alike_pairs(dataset, vectors)
    if not len(pairs):
        return dataset
    group = _joined_groups(dataset, pairs, name)
    is_test = dataset.pooled(keep_test=keep_test).split == "test"
    split = without_test_leaks(dataset.split, group, is_test)
    notes = [*dataset.notes, look_alike_note(len(np.unique(pairs)))]
    if not (leaks := np.count_nonzero(split != dataset.split)):
        return replace(dataset, group=group, notes=notes)
    text = f"{leaks:,} of those images are twins of test images, and are not trained on."
    return replace(dataset, group=group, split=split, notes=[*notes, Note(text)])


def check_split_for_look_alikes(
    dataset: Dataset, vectors: np.ndarray, name: str, saved: Path
) -> None:
    """Raise an error if look-alikes lie in different splits.

    A grid's split is drawn before there are embeddings. So the pairs are added to the file `saved`,
    and the next run draws a split that keeps them together. `vectors` is (rows, features).
    """
    pairs = look_alike_pairs(dataset, vectors)
    if not len(pairs):
        return
    _joined_groups(dataset, pairs, name)  # No new split helps if too few groups would be left.
    splits = np.where(dataset.split == ASIDE, "train", dataset.split)[pairs]
    if ((splits[:, 0] != splits[:, 1]) & (splits != UNUSED).all(axis=1)).any():
        found = [*saved_pairs(saved), *dataset.digest[pairs].tolist()]
        write_json(saved, {"format": FORMAT, "pairs": found})
        raise StudyError(
            f"Data set '{name}': held-out images have near-twins in training, far more "
            f"often than by chance, so the scores would be too high. {len(np.unique(pairs)):,} "
            "images are now joined into groups. Run the same command again, and each group stays "
            f"on one side. {_HOW_TO_DECLINE}"
        )


def saved_file(saved_split: Location) -> Path:
    """The file of saved look-alikes that belongs to this saved split."""
    return Path(saved_split).with_suffix(".look-alikes.json")


def saved_pairs(path: Location) -> list[list[int]]:
    """The look-alikes that earlier runs found, as pairs of digests."""
    return read_json(path)["pairs"] if Path(path).exists() else []


def look_alike_note(count: int) -> Note:
    return Note(
        f"{count:,} images have near-twins in the embeddings, as images of one patient do. They "
        f"are joined into groups, which stay on one side of every fold. {_HOW_TO_DECLINE}"
    )


def look_alike_pairs(dataset: Dataset, vectors: np.ndarray) -> np.ndarray:
    """(pairs, 2) indices of images that look alike but are in different groups.

    `vectors` is (rows, features). There are no pairs unless they are more than chance explains.
    """
    image_of_row = np.unique(dataset.row, return_index=True)[1]
    if len(image_of_row) < 2 * _LEAST_IMAGES:
        return np.empty((0, 2), int)
    distances, rows = nearest_neighbours(_directions(vectors))
    labels = np.unique(dataset.targets, axis=0, return_inverse=True)[1].ravel()
    group = np.unique(dataset.group, return_inverse=True)[1]

    def across_groups(row_pairs: np.ndarray) -> np.ndarray:
        known_labels = np.where(dataset.labelled, labels, -1)
        pairs = without_whole_classes(image_of_row[row_pairs], known_labels)
        return pairs[group[pairs[:, 0]] != group[pairs[:, 1]]]

    def passes(test: _Test) -> bool:
        pairs = across_groups(pairs_before_a_gap(distances, rows, test.gap))
        paired = len(np.unique(pairs[dataset.labelled[pairs].all(axis=1), 0]))
        share = max(test.least_share, test.times_chance * chance_of_a_gap(distances, test.gap))
        return bool(paired >= max(_LEAST_IMAGES, share * dataset.labelled.sum()))

    if not (passes(_FEW_AND_CLOSE) or passes(_MANY_AND_LESS_CLOSE)):
        return np.empty((0, 2), int)
    # Where many look-alikes stand out by a gap in distance, many more do not. Joining unrelated
    # images costs little, so mutual neighbours are joined too, unless too few groups would be left.
    sure = pairs_before_a_gap(distances, rows, _MANY_AND_LESS_CLOSE.gap)
    usual_count = max(2, int(np.median(np.unique(sure[:, 0], return_counts=True)[1])))
    likely = across_groups(np.vstack([sure, mutual_neighbours(distances, rows, usual_count)]))
    joined = components(int(group.max()) + 1, group[likely])[group]
    return across_groups(sure) if is_collapsed(joined[dataset.labelled]) else likely


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Centred unit vectors. Wide ones are projected at random, which keeps their distances."""
    if (width := vectors.shape[1]) > _MOST_DIMENSIONS:
        rng = np.random.default_rng(0)
        vectors = vectors @ rng.standard_normal((width, _MOST_DIMENSIONS), np.float32)
    centred = vectors - vectors.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)


def _joined_groups(dataset: Dataset, pairs: np.ndarray, name: str) -> np.ndarray:
    """(images,) group names after joining the pairs. It is an error if too few groups are left."""
    names, group = np.unique(dataset.group, return_inverse=True)
    joined = components(len(names), group[pairs])
    if is_collapsed(joined[group][dataset.labelled]):
        raise StudyError(
            f"Data set '{name}': its labelled images are near-twins of a handful of pictures, as "
            f"if they came from a few patients. Label images of more patients. {_HOW_TO_DECLINE}"
        )
    first_names = names[np.unique(joined, return_index=True)[1]]
    return first_names[joined[group]]
