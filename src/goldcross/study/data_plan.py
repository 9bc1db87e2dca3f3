"""The jobs that prepare one data set, and what each cell's result depends on in it."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from goldcross.data import draw
from goldcross.data.builtin import BUILTINS
from goldcross.data.dataset import Dataset
from goldcross.data.index import index_images
from goldcross.data.labels import build_dataset
from goldcross.files import Settings, fingerprint
from goldcross.study.cells import Cell
from goldcross.study.file import StudyFile
from goldcross.study.graph import Graph, Output


class DataPlan:
    """Local data is read while planning, so a cell can depend on just the images that it draws.

    Built-in data is not there yet, and never changes: its settings stand for its content.
    """

    def __init__(
        self, graph: Graph, file: StudyFile, name: str, results: Path, hashes: Path
    ) -> None:
        self.name, self.data = name, file.study.datasets[name]
        self.dataset: Dataset | None = None
        self._gold_order = cache(lambda seed, how: draw.gold_order(self._local(), seed, how))
        self._weak_order = cache(lambda seed: draw.weak_order(self._local(), seed))
        self._held_out = cache(self._fingerprint_held_out)
        saved_split = results / "state" / f"split-{name}.json"
        settings = self._label_settings()

        self.source: Output | str
        table = content = None
        if builtin := self.data.builtin:
            self.source = graph.add("download", f"#/{BUILTINS[builtin].FILE}", {"builtin": builtin})
            listed: Settings = {"download": self.source["key"], "content": None}
        else:
            self.source = str(file.existing(("datasets", name, "images"), str(self.data.images)))
            folder = Path(self.source).resolve()
            if any(own.resolve().is_relative_to(folder) for own in (results, hashes)):
                problem = "the results would be written among the images. Use a sub-folder."
                raise file.error(("datasets", name, "images"), problem)
            if self.data.labels:
                table = str(file.existing(("datasets", name, "labels"), self.data.labels))
            index = index_images(self.source, hashes)
            self.dataset, splits = build_dataset(settings, self.source, index, table, saved_split)
            graph.saved[str(saved_split)] = splits.to_save
            listed, content = {"content": fingerprint(index)}, self.dataset.fingerprint

        images = graph.add("images", "#", listed, source=self.source)
        spec: Settings = {
            "images": images,
            "settings": settings,
            "content": content,
            "saved_split": str(saved_split),
        }
        self.labels = graph.add(
            "labels", f"{name}-#", spec, source=self.source, images=images, table=table
        )
        self._origin = fingerprint(images, settings, graph.code["labels"])
        self.pictures = (
            fingerprint(np.unique(self.dataset.digest)) if self.dataset else self._origin
        )
        self.pool = (
            fingerprint(self.dataset.digest[self.dataset.pool]) if self.dataset else self._origin
        )
        spec = {"pictures": self.pictures, "size": self.data.size}
        self.pixels = graph.add("pixels", "#", spec, source=self.source, labels=self.labels)

    def distinct(self, cells: list[Cell]) -> list[Cell]:
        """Leave out the cells that would repeat another, under a count that means the same."""
        if self.dataset is None:
            return [cell for cell in cells if not (cell.n_gold == "all" and cell.n_weak)]
        sizes = {"n_gold": len(self.dataset.labelled_in("train")), "n_weak": len(self.dataset.pool)}
        for axis, size in sizes.items():
            if any(getattr(cell, axis) == "all" for cell in cells):
                whole: Settings = {axis: "all"}
                cells = [replace(c, **whole) if getattr(c, axis) == size else c for c in cells]
        return [
            cell for cell in dict.fromkeys(cells) if not cell.n_weak or len(self._draw(cell)[1])
        ]

    def seen_by(self, cell: Cell, *, validation: bool) -> str:
        """A fingerprint of the images and labels that the cell reads."""
        if self.dataset is None:
            return self._origin
        gold, weak = self._draw(cell)
        digest, targets = self.dataset.digest, self.dataset.targets
        return fingerprint(self._held_out(validation), digest[gold], targets[gold], digest[weak])

    def _label_settings(self) -> Settings:
        settings = self.data.model_dump(include={"columns", "skip_missing", "task"})
        # Pairs, because canonical JSON would sort a mapping, and the order of classes matters.
        settings["classes"] = list((self.data.classes or {}).items())
        return settings | self.data.model_dump(include={"split", "sample"}, exclude_none=True)

    def _local(self) -> Dataset:
        assert self.dataset is not None
        return self.dataset

    def _draw(self, cell: Cell) -> tuple[np.ndarray, np.ndarray]:
        orders = self._gold_order(cell.seed, cell.draw), self._weak_order(cell.seed)
        return draw.take(*orders, cell.n_gold, cell.n_weak)

    def _fingerprint_held_out(self, validation: bool) -> str:
        dataset = self._local()
        test = dataset.labelled_in("test")
        read = np.concatenate([test, draw.validation_images(dataset)]) if validation else test
        task = dataset.classes, dataset.task, dataset.split_given
        return fingerprint(task, dataset.image[test], dataset.digest[read], dataset.targets[read])
