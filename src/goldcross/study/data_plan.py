"""The jobs that prepare one data set, and what each cell's result depends on in it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from goldcross.base.files import Settings
from goldcross.base.fingerprints import fingerprint
from goldcross.data import draw
from goldcross.data.builtin import Builtin, load_builtin
from goldcross.data.dataset import Dataset
from goldcross.data.intake import searches_for_groups, take_in
from goldcross.data.look_alikes import saved_file
from goldcross.data.sources import Source
from goldcross.jobs.graph import Graph, Output
from goldcross.study.cells import Cells, gather
from goldcross.study.file import StudyFile
from goldcross.training.settings import Cell

_BYTES_PER_LISTED_IMAGE = 400


class DataPlan:
    """Local data is read while planning, so a cell can depend on just the images that it draws.

    A download is not there yet, and never changes: its settings stand for its content.
    """

    def __init__(
        self, graph: Graph, file: StudyFile, name: str, results: Path, resources: Path
    ) -> None:
        self.name, self.data = name, file.study.datasets[name]
        self.builtin = load_builtin(self.data.builtin) if self.data.builtin else None
        self.layout = self.builtin.layout if self.builtin else None
        self.dataset: Dataset | None = None
        self.group_columns: list[str] = []
        self.root: Path | None = None  # Of the user's own images.
        # What decides the pixels of deep and DICOM images. It is empty for other data sets.
        self.decoding: Settings = {}
        self._gold_order = cache(lambda seed, how: draw.gold_order(self._local(), seed, how))
        self._weak_order = cache(lambda seed: draw.weak_order(self._local(), seed))
        self._held_out = cache(self._fingerprint_held_out)
        self.saved_split = saved_split = results / "state" / f"split-{name}.json"
        settings = self.data.label_settings

        self.source: list[Output] | str
        table = content = more = None
        if self.builtin and not self.data.source:
            self.source = self._add_downloads(graph, self.builtin)
            listed: Settings = {"downloads": self.source, "content": None}
        else:
            source = self._find_source(file, results, resources)
            self.source, self.layout = str(source), source.layout
            if self.data.labels:
                table = str(file.existing(("datasets", name, "labels"), self.data.labels))
            more = [
                str(file.existing(("datasets", name, "more_labels"), path))
                for path in self.data.more_labels
            ]
            read = take_in(settings, source, table, more, saved_split)
            self.dataset, self.group_columns = read.dataset, read.said.columns.get("group", [])
            self.root = None if self.builtin else source.path
            if self.dataset.scales or read.survey.of(list(read.index))["is_dicom"].any():
                self.decoding = {"intensity_scales": self.dataset.scales}
            graph.saved[str(saved_split)] = read.splits.to_save
            listed, content = {"content": fingerprint(read.index)}, self.dataset.fingerprint

        images = self.add_reader(graph, "images", "#", listed)
        spec: Settings = {
            "images": images,
            "settings": settings,
            "content": content,
            "saved_split": str(saved_split),
        }
        self.labels = self.add_reader(
            graph, "labels", f"{name}-#", spec, images=images, table=table, more_tables=more or None
        )
        self._origin = fingerprint(images, settings, graph.code["labels"])
        self.pictures = (
            fingerprint(np.unique(self.dataset.digest)) if self.dataset else self._origin
        )
        self.pool = (
            fingerprint(self.dataset.digest[self.dataset.pool]) if self.dataset else self._origin
        )
        spec = {"pictures": self.pictures, "size": self.data.size} | self.decoding
        self.pixels = self.add_reader(graph, "pixels", "#", spec, labels=self.labels)
        unpacked = self.builtin.unpacked_bytes if self.builtin and not self.dataset else 0
        graph.expect(self.labels, self.count * _BYTES_PER_LISTED_IMAGE)
        graph.expect(self.pixels, self.count * self.data.size**2 * 3 + unpacked)

    def add_reader(
        self, graph: Graph, rule: str, key: str, spec: Settings, **inputs: Any
    ) -> Output:
        """Add a job that reads the data set's own files."""
        return graph.add(rule, key, spec | {"layout": self.layout}, source=self.source, **inputs)

    def add_look_alikes(
        self, graph: Graph, vectors: Callable[[], Output], *, grid: bool
    ) -> Output | None:
        """The labels with near-twins joined into groups, or None where groups are not sought."""
        if not searches_for_groups(self.data.label_settings):
            return None
        inputs = {"labels": self.labels, "vectors": vectors()}
        spec: Settings = {"dataset": self.name, "keep_test": bool(self.data.split.test)} | inputs
        if grid:
            spec["saved"] = str(saved_file(self.saved_split))
        return graph.add("look_alikes", f"{self.name}-#", spec, **inputs)

    @cached_property
    def most_in_pool(self) -> int:
        if self.dataset or not self.builtin:
            return len(self._local().pool)
        return min(self.builtin.pool, self.data.sample.train or self.builtin.pool)

    @cached_property
    def count(self) -> int:
        """The number of images, or before a download, the most that there can be."""
        if self.dataset or not self.builtin:
            return len(self._local().image)
        sample = self.data.sample.model_dump().values()
        return min(
            self.builtin.images, sum(self.builtin.images if n is None else n for n in sample)
        )

    @property
    def given_test_count(self) -> int:
        """Of the images that `decide` and `fit` leave alone."""
        given = self.data.split.test or not self.dataset or self.dataset.split_given
        return self._held_out_counts["test"] if given else 0

    def images_of(self, cell: Cell) -> dict[str, int]:
        """About how many images the cell trains, validates and tests on."""
        drawn = (self.most_in_pool if n == "all" else n for n in (cell.n_gold, cell.n_weak))
        return {"train": min(sum(drawn), self.most_in_pool), **self._held_out_counts}

    @cached_property
    def _held_out_counts(self) -> dict[str, int]:
        if self.dataset or not self.builtin:
            dataset = self._local()
            held_out = dataset.labelled_in("test"), draw.validation_images(dataset)
            return {"test": len(held_out[0]), "validation": len(held_out[1])}
        test = min(self.builtin.test, self.data.sample.test or self.builtin.test)
        return {"test": test, "validation": min(test, draw.MAX_VALIDATION_IMAGES)}

    @cached_property
    def true_labels(self) -> str:
        """A fingerprint of the pool's true labels, which the noise controls read."""
        if self.dataset is None:
            return self._origin
        return fingerprint(self.pool, self.dataset.targets[self.dataset.pool])

    @cached_property
    def groups(self) -> str:
        """A fingerprint of the pool's groups, which decide its folds."""
        return fingerprint(self.dataset.group[self.dataset.pool]) if self.dataset else self._origin

    def distinct(self, cells: Cells) -> Cells:
        """Leave out the cells that would repeat another, under a count that means the same."""
        if self.dataset is None:
            gold = weak = self.most_in_pool  # Exact where the split is official, or a sample.
        else:
            gold, weak = len(self.dataset.labelled_in("train")), len(self.dataset.pool)
        for axis, size in (("n_gold", gold), ("n_weak", weak)):
            if any(getattr(cell, axis) == "all" for cell in cells):
                whole: Settings = {axis: "all"}
                cells = gather(
                    (replace(cell, **whole) if getattr(cell, axis) == size else cell, experiments)
                    for cell, experiments in cells.items()
                )
        return {c: names for c, names in cells.items() if not c.n_weak or self._has_weak_images(c)}

    def seen_by(self, cell: Cell, *, validation: bool) -> str:
        """A fingerprint of the images and labels that the cell reads."""
        if self.dataset is None:
            return self._origin
        gold, weak = self._draw(cell)
        digest, targets = self.dataset.digest, self.dataset.targets
        return fingerprint(self._held_out(validation), digest[gold], targets[gold], digest[weak])

    def _add_downloads(self, graph: Graph, builtin: Builtin) -> list[Output]:
        """Their keys and specs hold no mirror, so a new one redoes no job."""
        outputs = []
        for file in builtin.downloads(self.data.size):
            spec = {"builtin": self.data.builtin, "file": file.name}
            outputs.append(graph.add("download", f"{self.data.builtin}/{file.name}", spec))
            graph.expect(outputs[-1], file.most_bytes)
        return outputs

    def _find_source(self, file: StudyFile, results: Path, resources: Path) -> Source:
        place = ("datasets", self.name, "source" if self.builtin else "images")
        path = file.existing(place, str(self.data.source or self.data.images))
        source = Source(path, resources, self.layout)
        if not self.builtin:
            if any(own.resolve().is_relative_to(path.resolve()) for own in (results, resources)):
                problem = "the results would be written among the images. Use a sub-folder."
                raise file.error(place, problem)
            return source
        if not source.files:
            problem = f"{path} holds no images of {self.data.builtin} under their official names"
            raise file.error(place, f"{problem}. Mend the path, or remove it to download them.")
        # Of several sizes, take the one that a download would.
        sized = re.escape(self.builtin.downloads(self.data.size)[0].name) + r"\.npz"
        if source.matching(sized):
            return Source(path, resources, self.builtin.layout | {"files": sized})
        return source

    def _local(self) -> Dataset:
        assert self.dataset is not None
        return self.dataset

    def _has_weak_images(self, cell: Cell) -> bool:
        return len(self._draw(cell)[1]) > 0 if self.dataset else cell.n_gold != "all"

    def _draw(self, cell: Cell) -> tuple[np.ndarray, np.ndarray]:
        orders = self._gold_order(cell.seed, cell.draw), self._weak_order(cell.seed)
        return draw.take(*orders, cell.n_gold, cell.n_weak)

    def _fingerprint_held_out(self, validation: bool) -> str:
        dataset = self._local()
        test = dataset.labelled_in("test")
        read = np.concatenate([test, draw.validation_images(dataset)]) if validation else test
        task = dataset.classes, dataset.task, dataset.split_given
        return fingerprint(task, dataset.image[test], dataset.digest[read], dataset.targets[read])
