"""A data set's images, gold labels and splits, in the form that every job reads."""

import json
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from goldcross.base.files import Location, read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.data.depth import Scales

UNUSED = "unused"  # The split of an image that would leak a test image into training.


@dataclass(frozen=True)
class Dataset:
    """Images are in order of their content, so renaming one moves nothing."""

    image: np.ndarray  # (images,) names
    digest: np.ndarray  # (images,) uint64 hashes of the files
    split: np.ndarray  # (images,) train, validation, test or unused
    group: np.ndarray  # (images,) names
    labelled: np.ndarray  # (images,) bool
    targets: np.ndarray  # (images, classes) bool
    classes: list[str]  # The positive class of a binary task is the last.
    task: str  # binary, multi-class or multi-label
    split_given: bool
    notes: list[str]  # For the report, so they name no image.
    scales: Scales = field(default_factory=dict)  # Of its deep images.

    @property
    def exclusive(self) -> bool:
        return self.task != "multi-label"

    @cached_property
    def row(self) -> np.ndarray:
        """Each image's row in the pixels and embeddings, which identical files share."""
        return np.unique(self.digest, return_inverse=True)[1]

    @cached_property
    def pool(self) -> np.ndarray:
        return np.flatnonzero(self.split == "train")

    def labelled_in(self, split: str) -> np.ndarray:
        return np.flatnonzero((self.split == split) & self.labelled)

    def pooled(self, *, keep_test: bool) -> "Dataset":
        """For cross-validation: all images join the pool, but for a user's test split."""
        held_out = (self.split == "test") & (keep_test or self.split_given)
        kept = held_out | (self.split == UNUSED)
        return replace(self, split=np.where(kept, self.split, "train"))

    def subset(self, images: np.ndarray, labelled: np.ndarray) -> "Dataset":
        """These images, of which only the `labelled` keep their labels."""
        kept = {name: getattr(self, name)[images] for name in ("image", "digest", "split", "group")}
        targets = self.targets[images] & labelled[:, None]
        return replace(self, **kept, labelled=labelled, targets=targets)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(*(getattr(self, own.name) for own in fields(self)))

    def save(self, path: Location) -> None:
        arrays = {own.name: getattr(self, own.name) for own in fields(self)}
        write_arrays(path, **arrays | {"scales": json.dumps(self.scales)})

    @classmethod
    def load(cls, path: Location) -> "Dataset":
        arrays = read_arrays(path)
        plain = {key: arrays[key].tolist() for key in ("classes", "task", "split_given", "notes")}
        # With `keep_results`, a study may still hold a file from before scales were stored.
        scales = json.loads(str(arrays.get("scales", "{}")))
        return cls(**arrays | plain | {"scales": scales})
