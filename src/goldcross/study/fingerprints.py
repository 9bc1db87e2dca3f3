"""Fingerprints of the parts of a data set that jobs read, so that an edit redoes few of them."""

from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.fingerprints import fingerprint
from goldcross.data.dataset import ASIDE
from goldcross.data.draw import validation_images
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.study.datasets import StudyData


class DataFingerprints:
    """A download never changes, so for downloaded data, `origin` stands for every part."""

    def __init__(self, data: StudyData, origin: str) -> None:
        self._data, self._dataset, self._origin = data, data.dataset, origin
        self._held_out = cache(self._fingerprint_held_out)

    @cached_property
    def pictures(self) -> str:
        """The distinct image files."""
        return fingerprint(np.unique(self._dataset.digest)) if self._dataset else self._origin

    @cached_property
    def pool(self) -> str:
        """The images of the pool."""
        dataset = self._dataset
        return fingerprint(dataset.digest[dataset.pool]) if dataset else self._origin

    @cached_property
    def true_labels(self) -> str:
        """The pool's true labels, which the noise controls read."""
        dataset = self._dataset
        return fingerprint(self.pool, dataset.targets[dataset.pool]) if dataset else self._origin

    @cached_property
    def set_aside(self) -> str:
        """The images that graded labelers learn from, and their labels."""
        if (dataset := self._dataset) is None:
            return self._origin
        images = dataset.labelled_in(ASIDE)
        return fingerprint(dataset.digest[images], dataset.targets[images])

    @cached_property
    def groups(self) -> str:
        """The pool's groups, which decide its folds."""
        dataset = self._dataset
        return fingerprint(dataset.group[dataset.pool]) if dataset else self._origin

    def seen_by(self, cell: Cell, *, validation: bool) -> str:
        """The images and gold labels that the cell trains, validates and is tested on."""
        if self._dataset is None:
            return self._origin
        gold, weak = self._data.drawn_images(cell)
        digest, targets = self._dataset.digest, self._dataset.targets
        seen = [self._held_out(validation), digest[gold], targets[gold], digest[weak]]
        if len(fair := self._dataset.representative(gold)) < len(gold):
            seen.append(digest[fair])
        return fingerprint(*seen)

    def _fingerprint_held_out(self, validation: bool) -> str:
        dataset = self._dataset
        assert dataset is not None
        test = dataset.labelled_in("test")
        read = np.concatenate([test, validation_images(dataset)]) if validation else test
        task = dataset.classes, dataset.task, dataset.split_given
        return fingerprint(task, dataset.image[test], dataset.digest[read], dataset.targets[read])
