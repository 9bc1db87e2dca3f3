"""The last check for leaks: near-twins in the embeddings that no name, tag or column has joined."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.files import Location, Settings, read_arrays, read_json, write_json
from goldcross.core.twins import (
    chance_of_a_gap,
    components,
    is_collapsed,
    mutual_neighbours,
    nearest_neighbours,
    pairs_before_a_gap,
    without_whole_classes,
)
from goldcross.data.dataset import UNUSED, Dataset

FORMAT = 1
# A few close twins, or many less close ones. Each test has the ratio of a twin's distance to the
# next neighbour's, how many times chance must be exceeded, and the least share of labelled images.
_TESTS = ((0.65, 4, 0.05), (0.8, 2.5, 0.15))
_LEAST_IMAGES = 8
_MOST_DIMENSIONS = 512
_HOW_TO_DECLINE = "If they are unrelated, set `find_groups: false`."


def write_look_alikes(
    spec: Settings, labels: Location, vectors: Location, output: Location
) -> None:
    """Write the data set with its look-alike images joined into groups.

    A grid's split is drawn before there are embeddings. If twins lie on two sides of it, they are
    saved in `spec["saved"]` and the run stops, so that the next run draws it with them.
    """
    dataset = Dataset.load(labels)
    pairs = look_alike_pairs(dataset, read_arrays(vectors)["vectors"])
    if not len(pairs):
        return dataset.save(output)
    joined = _joined(dataset, pairs, spec["dataset"])
    if not (saved := spec.get("saved")):
        return _without_leaks(joined, keep_test=spec["keep_test"]).save(output)
    sides = dataset.split[pairs]
    if ((sides[:, 0] != sides[:, 1]) & (sides != UNUSED).all(axis=1)).any():
        found = [*saved_pairs(saved), *dataset.digest[pairs].tolist()]
        write_json(saved, {"format": FORMAT, "pairs": found})
        raise StudyError(
            f"Data set '{spec['dataset']}': held-out images have near-twins in training, far more "
            f"often than by chance, so the scores would be too high. {len(np.unique(pairs)):,} "
            "images are now joined into groups. Run the same command again, and each group stays "
            f"on one side. {_HOW_TO_DECLINE}"
        )
    return dataset.save(output)


def saved_file(saved_split: Location) -> Path:
    return Path(saved_split).with_suffix(".look-alikes.json")


def saved_pairs(path: Location) -> list[list[int]]:
    """Pairs of digests."""
    return read_json(path)["pairs"] if Path(path).exists() else []


def look_alike_note(count: int) -> str:
    return (
        f"{count:,} images have near-twins in the embeddings, as images of one patient do. They "
        f"are joined into groups, which stay on one side of every fold. {_HOW_TO_DECLINE}"
    )


def look_alike_pairs(dataset: Dataset, vectors: np.ndarray) -> np.ndarray:
    """(pairs, 2) images of different groups, unless chance explains them. `vectors` is by row."""
    firsts = np.unique(dataset.row, return_index=True)[1]
    if len(firsts) < 2 * _LEAST_IMAGES:
        return np.empty((0, 2), int)
    distances, rows = nearest_neighbours(_directions(vectors))
    labels = np.unique(dataset.targets, axis=0, return_inverse=True)[1].ravel()
    group = np.unique(dataset.group, return_inverse=True)[1]

    def new(pairs: np.ndarray) -> np.ndarray:
        pairs = without_whole_classes(firsts[pairs], np.where(dataset.labelled, labels, -1))
        return pairs[group[pairs[:, 0]] != group[pairs[:, 1]]]

    def beats_chance(gap: float, times: float, least_share: float) -> bool:
        pairs = new(pairs_before_a_gap(distances, rows, gap))
        twinned = len(np.unique(pairs[dataset.labelled[pairs].all(axis=1), 0]))
        share = max(least_share, times * chance_of_a_gap(distances, gap))
        return twinned >= max(_LEAST_IMAGES, share * dataset.labelled.sum())

    if not any(beats_chance(*test) for test in _TESTS):
        return np.empty((0, 2), int)
    # Where many twins show a gap, many more do not. Joining too much costs little, so mutual
    # neighbours are joined too, unless that would leave too few groups.
    sure = pairs_before_a_gap(distances, rows, _TESTS[-1][0])
    usual_twins = max(2, int(np.median(np.unique(sure[:, 0], return_counts=True)[1])))
    likely = new(np.vstack([sure, mutual_neighbours(distances, rows, usual_twins)]))
    joined = components(int(group.max()) + 1, group[likely])[group]
    return new(sure) if is_collapsed(joined[dataset.labelled]) else likely


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Centred unit vectors. A random projection keeps their distances, and saves time."""
    if (width := vectors.shape[1]) > _MOST_DIMENSIONS:
        rng = np.random.default_rng(0)
        vectors = vectors @ rng.standard_normal((width, _MOST_DIMENSIONS), np.float32)
    centred = vectors - vectors.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)


def _joined(dataset: Dataset, pairs: np.ndarray, name: str) -> Dataset:
    names, group = np.unique(dataset.group, return_inverse=True)
    joined = components(len(names), group[pairs])
    if is_collapsed(joined[group][dataset.labelled]):
        raise StudyError(
            f"Data set '{name}': its labelled images are near-twins of a handful of pictures, as "
            f"if they came from a few patients. Label images of more patients. {_HOW_TO_DECLINE}"
        )
    first_names = names[np.unique(joined, return_index=True)[1]]
    notes = [*dataset.notes, look_alike_note(len(np.unique(pairs)))]
    return replace(dataset, group=first_names[joined[group]], notes=notes)


def _without_leaks(dataset: Dataset, *, keep_test: bool) -> Dataset:
    """A test split that the user gave stays as it is, so its twins leave the pool."""
    test = dataset.pooled(keep_test=keep_test).split == "test"
    leaks = ~test & np.isin(dataset.group, dataset.group[test]) & (dataset.split != UNUSED)
    if not leaks.any():
        return dataset
    note = f"{leaks.sum():,} of those images are twins of test images, and are not trained on."
    return replace(
        dataset, split=np.where(leaks, UNUSED, dataset.split), notes=[*dataset.notes, note]
    )
