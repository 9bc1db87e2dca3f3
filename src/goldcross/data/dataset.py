"""A data set's images, gold labels and splits, in the form that every job reads."""

import json
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from goldcross.base.files import Location, intact, read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.data.depth import Scales
from goldcross.data.notes import Note

UNUSED = "unused"  # The split of an image that would leak a test image into training.
ASIDE = "aside"  # The split of an image that only graded labelers learn from.


@dataclass(frozen=True)
class Dataset:
    """The images are sorted by their digest, so renaming a file changes no index and no draw."""

    image: np.ndarray  # (images,) names
    digest: np.ndarray  # (images,) uint64 hashes of the files
    split: np.ndarray  # (images,) train, validation, test, aside or unused
    group: np.ndarray  # (images,) names. An image with no patient is a group by itself.
    labelled: np.ndarray  # (images,) bool, whether the image has a gold label
    targets: np.ndarray  # (images, classes) bool, all False for an image with no label
    classes: list[str]  # The positive class of a binary task is the last.
    task: str  # binary, multi-class or multi-label
    split_given: bool  # Whether the test split came with the data.
    notes: list[Note]
    scales: Scales = field(default_factory=dict)  # Empty unless images have more than 8 bits.
    # (images,) bool, whether a model chose the image for labelling. None if it chose none.
    picked: np.ndarray | None = None
    pick_order: np.ndarray | None = None  # For `draw: active`, indices in the order of picking.
    n_left_out: int | None = None  # The unlabelled images that a `working_set` lacks.

    @property
    def exclusive(self) -> bool:
        """Whether each image has exactly one class."""
        return self.task != "multi-label"

    @property
    def sample_note(self) -> str:
        """How much of the pool a `working_set` holds. It is empty for a whole data set."""
        return " ".join(note.text for note in self.notes if note.kind == "sample")

    @cached_property
    def row(self) -> np.ndarray:
        """(images,) each image's row in the pixels and embeddings. Identical files share a row."""
        return np.unique(self.digest, return_inverse=True)[1]

    @cached_property
    def pool(self) -> np.ndarray:
        """The indices of the training images, with or without a label."""
        return np.flatnonzero(self.split == "train")

    def labelled_in(self, split: str) -> np.ndarray:
        """The indices of the images in this split that have a gold label.

        A held-out split has only those that can be scored.
        """
        images = np.flatnonzero((self.split == split) & self.labelled)
        return images if split == "train" else self.representative(images)

    def representative(self, images: np.ndarray) -> np.ndarray:
        """Those of these indices that no model picked. Only they give unbiased scores and rates."""
        return images if self.picked is None else images[~self.picked[images]]

    def pooled(self, *, keep_test: bool) -> "Dataset":
        """The data set for cross-validation, with its held-out images moved into the pool.

        The test split stays if it came with the data, or if `keep_test` asks for it.
        """
        held_out = (self.split == "test") & (keep_test or self.split_given)
        kept = held_out | (self.split == UNUSED)
        return replace(self, split=np.where(kept, self.split, "train"))

    def subset(self, images: np.ndarray, labelled: np.ndarray) -> "Dataset":
        """The images at these indices. Only those that the mask `labelled` marks keep a label."""
        kept = {name: getattr(self, name)[images] for name in ("image", "digest", "split", "group")}
        targets = self.targets[images] & labelled[:, None]
        picked = None if self.picked is None else self.picked[images]
        return replace(self, **kept, labelled=labelled, targets=targets, picked=picked)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything but the notes, whose wording changes no result."""
        return fingerprint(*(own for name, own in self._values().items() if name != "notes"))

    def _values(self) -> dict[str, Any]:
        return {f.name: own for f in fields(self) if (own := getattr(self, f.name)) is not None}

    def save(self, path: Location) -> None:
        arrays = self._values()
        arrays["notes"] = [note.text for note in self.notes]
        arrays["note_kinds"] = [note.kind for note in self.notes]
        arrays["scales"] = json.dumps(self.scales)
        write_arrays(path, **arrays)

    @classmethod
    def load(cls, path: Location) -> "Dataset":
        arrays = read_arrays(path)
        with intact(path):
            for name in arrays.keys() & {"classes", "task", "split_given", "n_left_out"}:
                arrays[name] = arrays[name].tolist()
            texts, kinds = arrays["notes"].tolist(), arrays.pop("note_kinds").tolist()
            arrays["notes"] = list(map(Note, texts, kinds))
            arrays["scales"] = json.loads(str(arrays["scales"]))
            return cls(**arrays)
