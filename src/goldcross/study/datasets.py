"""One of a study's data sets, as far as it is known before any job has run."""

import os
import re
from collections.abc import Collection
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.fingerprints import fingerprint
from goldcross.data import draw
from goldcross.data.answer_labels import GivenAnswers
from goldcross.data.answers import AnswerFile, answers_path
from goldcross.data.arrays import ARRAY_SUFFIXES
from goldcross.data.builtin import load_builtin
from goldcross.data.dataset import Dataset
from goldcross.data.depth import Scales
from goldcross.data.intake import Intake, take_in
from goldcross.data.sources import Source
from goldcross.data.working_set import working_set
from goldcross.study.cells import Cells, gather
from goldcross.study.checks import LabelerNeeds
from goldcross.study.file import StudyFile
from goldcross.training.settings import Cell


class StudyData:
    """Local data is read here, so that a cell can depend on just the images that it draws.

    A built-in data set that has yet to be downloaded has no `dataset`. Its sizes are then upper
    bounds from its description.
    """

    def __init__(self, file: StudyFile, name: str, results: Path, resources: Path) -> None:
        self.name, self.entry = name, file.study.datasets[name]
        self.builtin = load_builtin(self.entry.builtin) if self.entry.builtin else None
        self.layout = self.builtin.layout if self.builtin else None
        set_aside = file.study.graded.set_aside if file.study.graded else None
        self.label_settings = replace(self.entry.label_settings, set_aside=set_aside)
        self.saved_split = results / "state" / f"split-{name}.json"
        self._gold_order = cache(lambda seed, how: draw.gold_order(self._local, seed, how))
        self._weak_order = cache(lambda seed: draw.weak_order(self._local, seed))

        # The rest is known for local data only.
        self.dataset: Dataset | None = None
        self.working_size: int | None = None  # Set where `dataset` is only a working set.
        self.intake: Intake | None = None
        self.source: Source | None = None
        self.answers: GivenAnswers | None = None  # None unless an expert has given some.
        self.path: Path | None = None
        self.table: str | None = None
        self.more_tables: list[str] = []
        self.group_columns: list[str] = []
        self.files_fingerprint: str | None = None
        self.split_to_save: object = None
        self.intensity_scales: Scales | None = None  # None unless it has deep or DICOM images.
        if self.entry.source or not self.builtin:
            self._read(file, results, resources)

    def bounded(self, size: int) -> StudyData:
        """The same data set, with only its `working_set` if it has many unlabelled images."""
        if not self.dataset or (part := working_set(self.dataset, size)) is self.dataset:
            return self
        bounded = copy(self)
        bounded.dataset, bounded.working_size = part, size
        for name in ("count", "pool_count"):
            vars(bounded).pop(name, None)
        return bounded

    @property
    def image_folder(self) -> Path | None:
        """Where the user's own images are. The rows of a score file are matched against this."""
        return None if self.builtin else self.path

    @cached_property
    def must_be_unpacked(self) -> bool:
        """Whether a job that reads the images has to unpack a file of them onto the disk."""
        if not self.source:
            return bool(self.builtin and self.builtin.unpacked_bytes)
        packed = tuple(suffix for suffix in ARRAY_SUFFIXES if suffix.endswith(".gz"))
        return any((name or str(self.path)).lower().endswith(packed) for name in self.source.files)

    @cached_property
    def count(self) -> int:
        if self.dataset or not self.builtin:
            return len(self._local.image)
        most, limits = self.builtin.images, self.entry.sample.model_dump().values()
        return min(most, sum(most if limit is None else limit for limit in limits))

    @cached_property
    def pool_count(self) -> int:
        if self.dataset or not self.builtin:
            return len(self._local.pool)
        return min(self.builtin.pool, self.entry.sample.train or self.builtin.pool)

    @cached_property
    def test_count(self) -> int:
        if self.dataset or not self.builtin:
            return len(self._local.labelled_in("test"))
        return min(self.builtin.test, self.entry.sample.test or self.builtin.test)

    @cached_property
    def validation_count(self) -> int:
        if self.dataset:
            return len(draw.validation_images(self.dataset))
        return min(self.test_count, draw.MAX_VALIDATION_IMAGES)

    @property
    def given_test_count(self) -> int:
        """The number of test images that `decide` and `fit` do not learn from."""
        given = self.entry.split.test or not self.dataset or self.dataset.split_given
        return self.test_count if given else 0

    def training_count(self, cell: Cell) -> int:
        drawn = (self.pool_count if n == "all" else n for n in (cell.n_gold, cell.n_weak))
        return min(sum(drawn), self.pool_count)

    def drawn_images(self, cell: Cell) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the cell's gold images and of its weak images, in local data.

        Picks are not known before their job has run, so random images stand in for them.
        """
        orders = (
            self._gold_order(cell.seed, draw.without_picks(cell.draw)),
            self._weak_order(cell.seed),
        )
        return draw.take(*orders, cell.n_gold, cell.n_weak)

    def distinct(self, cells: Cells) -> Cells:
        """Merge cells whose counts mean the same, and drop those that would get no weak image."""
        gold = len(self.dataset.labelled_in("train")) if self.dataset else self.pool_count
        if any(cell.n_gold == "all" for cell in cells):
            cells = gather(
                (replace(cell, n_gold="all") if cell.n_gold == gold else cell, experiments)
                for cell, experiments in cells.items()
            )
        if any(cell.n_weak == "all" for cell in cells):
            cells = gather(
                (replace(cell, n_weak="all") if cell.n_weak == self.pool_count else cell, names)
                for cell, names in cells.items()
            )
        return {c: names for c, names in cells.items() if not c.n_weak or self._has_weak_images(c)}

    def labeler_needs(
        self, names: Collection[str], tiled: Collection[str | None] = ()
    ) -> dict[str, LabelerNeeds]:
        """What these labelers, and the members of those that are ensembles, need of the data."""
        used = self.entry.with_members(name for name in names if name in self.entry.labelers)
        return {
            name: LabelerNeeds(
                labeler.rule, list(labeler.prompts), bool(labeler.negative_prompts), name in tiled
            )
            for name, labeler in self.entry.labelers.items()
            if name in used
        }

    @property
    def _local(self) -> Dataset:
        assert self.dataset is not None
        return self.dataset

    def _has_weak_images(self, cell: Cell) -> bool:
        return len(self.drawn_images(cell)[1]) > 0 if self.dataset else cell.n_gold != "all"

    def _read(self, file: StudyFile, results: Path, resources: Path) -> None:
        source, place = self._find_source(file, results, resources), ("datasets", self.name)
        self.source, self.path, self.layout = source, source.path, source.layout
        if self.entry.labels:
            self.table = str(file.existing((*place, "labels"), self.entry.labels))
        self.more_tables = [
            str(file.existing((*place, "more_labels"), path)) for path in self.entry.more_labels
        ]
        if not self.builtin:
            self.answers = _read_answers(file, self.name)
        tables = self.table, self.more_tables
        read = self.intake = take_in(
            self.label_settings, source, *tables, self.saved_split, answers=self.answers
        )
        self.dataset, self.split_to_save = read.dataset, read.splits.to_save
        self.group_columns = read.annotations.columns.get("group", [])
        self.files_fingerprint = fingerprint(read.index)
        if read.dataset.scales or read.survey.of(list(read.index))["is_dicom"].any():
            self.intensity_scales = read.dataset.scales

    def _find_source(self, file: StudyFile, results: Path, resources: Path) -> Source:
        place = ("datasets", self.name, "source" if self.builtin else "images")
        path = file.existing(place, str(self.entry.source or self.entry.images))
        source = Source(path, resources, self.layout)
        if not self.builtin:
            if any(own.resolve().is_relative_to(path.resolve()) for own in (results, resources)):
                problem = "the results would be written among the images. Use a sub-folder."
                raise file.error(place, problem)
            return source
        if not source.files:
            problem = f"{path} holds no images of {self.entry.builtin} under their official names"
            raise file.error(place, f"{problem}. Mend the path, or remove it to download them.")
        # Where the images come in several sizes, take the one that a download would.
        sized = re.escape(self.builtin.downloads(self.entry.size)[0].name) + r"\.npz"
        if source.matching(sized):
            return Source(path, resources, replace(self.builtin.layout, files=sized))
        return source


def _read_answers(file: StudyFile, dataset: str) -> GivenAnswers | None:
    path = Path(os.path.relpath(answers_path(file.path)))
    rows = AnswerFile(path).read()
    for line, answer in rows.items():
        if answer.dataset not in file.study.datasets:
            raise StudyError(
                f"{path}, line {line}: is for the data set '{answer.dataset}', which {file.path} "
                "lacks. If you have renamed it, rename it in the column `dataset` too."
            )
    given = GivenAnswers.of(path, rows, dataset)
    return given if given.rows else None
