"""Expand a study's experiments into cells, with no cell twice."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from goldcross.data.draw import Count
from goldcross.errors import suggestion
from goldcross.study.file import StudyFile
from goldcross.study.schema import Experiment


@dataclass(frozen=True)
class Cell:
    """One training run. In a gold-only cell, `labeler` to `method` are None."""

    dataset: str
    student: str
    labeler: str | None
    filter: str | float | None
    projection: str | None
    control: str | None
    method: str | None
    recipe: str
    draw: str
    n_gold: Count
    n_weak: Count
    seed: int

    def gold_only(self) -> "Cell":
        blank = dict.fromkeys(("labeler", "filter", "projection", "control", "method"))
        return replace(self, n_weak=0, **blank)  # type: ignore[arg-type]

    @property
    def folder(self) -> str:
        """Defaults are left out, so that a new setting moves no finished cell."""
        share = f"top{self.filter}" if isinstance(self.filter, float) else self.filter
        unusual = [word for word in (share, self.projection) if word not in ("none", "map")]
        source = (
            "+".join(map(str, [self.labeler, self.method, *unusual]))
            if self.labeler
            else "gold-only"
        )
        recipe = self.recipe if self.draw == "stratified" else f"{self.recipe}+{self.draw}"
        counts = f"gold-{self.n_gold}_weak-{self.n_weak}_seed-{self.seed}"
        return f"{self.dataset}/{self.student}/{recipe}/{source}/{counts}"


def expand(file: StudyFile) -> dict[Cell, str]:
    """Every cell asked for, and each weak cell's gold-only partner, with its experiment's name."""
    cells: dict[Cell, str] = {}
    for name, experiment in file.study.experiments.items():
        grid = [cell for cell in _grid(file, name, experiment) if cell.n_gold or cell.n_weak]
        if not grid:
            raise file.error(("experiments", name), "`gold` and `weak` are both 0. Raise one.")
        for cell in grid:
            for needed in filter(lambda c: c.n_gold or c.n_weak, (cell.gold_only(), cell)):
                cells.setdefault(needed, name)
    return cells


def _grid(file: StudyFile, name: str, grid: Experiment) -> Iterator[Cell]:
    def chosen(axis: str, given: list[str] | None, known: dict) -> list[str]:
        for value in given or ():
            if value not in known:
                hint = suggestion(value, known) if known else "Add it to the data set."
                raise file.error(("experiments", name, axis), f"no {axis} '{value}'. {hint}")
        return given or list(known)

    seeds = range(grid.seeds) if isinstance(grid.seeds, int) else grid.seeds
    for dataset in chosen("dataset", grid.dataset, file.study.datasets):
        labelers = file.study.datasets[dataset].labelers
        if not labelers and any(grid.weak):
            problem = (
                f"weak labels need a labeler. Add `labelers` to '{dataset}', or set `weak: 0`."
            )
            raise file.error(("experiments", name), problem)
        names: list[str | None] = [*chosen("labeler", grid.labeler, labelers)] or [None]
        axes = (grid.student, names, grid.filter, grid.projection, grid.control, grid.method)
        for values in product(*axes, grid.recipe, grid.draw, grid.gold, grid.weak, seeds):
            cell = Cell(dataset, *values)  # type: ignore[arg-type]
            if not cell.n_weak:
                yield cell.gold_only()
            elif labelers[str(cell.labeler)].covers:
                yield cell
            else:
                yield replace(cell, projection="map")  # There is nothing to project.
