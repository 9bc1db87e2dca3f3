"""Expand a study's experiments into cells, with no cell twice."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from goldcross.core.hard_labels import AGREE
from goldcross.labeling.methods import label_kind
from goldcross.study.file import StudyFile
from goldcross.study.schema import Data, Experiment
from goldcross.training.settings import Cell

_NEED_A_PROJECTION = ("projected", "entrywise", "entrywise-projected")
_NOT_PROJECTED = ("oracle", "entrywise")


Cells = dict[Cell, list[str]]  # With the experiments that each belongs to.


def gather(members: Iterable[tuple[Cell, list[str]]]) -> Cells:
    cells: Cells = {}
    for cell, experiments in members:
        cells[cell] = list(dict.fromkeys([*cells.get(cell, ()), *experiments]))
    return cells


def expand(file: StudyFile) -> Cells:
    """Every cell asked for, and each weak cell's gold-only partner."""
    asked = gather(
        (needed, [name])
        for name, experiment in file.study.experiments.items()
        for cell in _grid(file, name, experiment)
        for needed in (cell.gold_only(), cell)
        if needed.n_gold or needed.n_weak
    )
    _refuse_empty(file, asked, "has no cell. Raise `gold` or `weak`, or choose another `control`.")
    if file.study.shrink:
        asked = _shrunk(asked, file.study.datasets)
        _refuse_empty(file, asked, "`shrink` leaves it no gold count. Raise it, or lower `gold`.")
    return asked


def _refuse_empty(file: StudyFile, cells: Cells, problem: str) -> None:
    filled = {name for names in cells.values() for name in names}
    for name in sorted(file.study.experiments.keys() - filled):
        raise file.error(("experiments", name), problem)


def _grid(file: StudyFile, name: str, grid: Experiment) -> Iterator[Cell]:
    def chosen(axis: str, given: list[str] | None, known: dict) -> list[str]:
        for value in given or ():
            file.require_known(("experiments", name, axis), value, known)
        return given or []

    seeds = range(grid.seeds) if isinstance(grid.seeds, int) else grid.seeds
    for dataset in chosen("dataset", grid.dataset, file.study.datasets) or file.study.datasets:
        data = file.study.datasets[dataset]
        if not data.labelers and any(grid.weak):
            problem = (
                f"weak labels need a labeler. Add `labelers` to '{dataset}', or set `weak: 0`."
            )
            raise file.error(("experiments", name), problem)
        named = chosen("labeler", grid.labeler, data.labelers) or data.default_labelers
        labelers: list[str | None] = [*named] or [None]
        if AGREE in grid.filter and not any(data.labelers[own].combine for own in named):
            problem = f"`agree` needs a labeler of '{dataset}' that has `combine`. Add one."
            raise file.error(("experiments", name, "filter"), problem)
        axes = (grid.student, labelers, grid.filter, grid.projection, grid.control, grid.method)
        for values in product(*axes, grid.recipe, grid.draw, grid.gold, grid.weak, seeds):
            if cell := _simplest(Cell(dataset, *values), data):  # type: ignore[arg-type]
                yield cell


def _simplest(cell: Cell, data: Data) -> Cell | None:
    """The one form of all the cells that would train alike, or None if it has no meaning."""
    if not cell.n_weak:
        return cell.gold_only()
    if cell.control != "none" and label_kind(str(cell.method)) != "hard":
        return None  # Controls change hard labels.
    if cell.filter == AGREE and not data.labelers[str(cell.labeler)].combine:
        return None
    if not data.labelers[str(cell.labeler)].covers:
        if cell.control in _NEED_A_PROJECTION:
            return None
        cell = replace(cell, projection="map")
    if cell.control in _NOT_PROJECTED:
        cell = replace(cell, projection=None)
    return (
        replace(cell, labeler=None) if (cell.control, cell.filter) == ("oracle", "none") else cell
    )


def _shrunk(cells: Cells, datasets: dict[str, Data]) -> Cells:
    """Half of a pool is for gold, and half for weak labels, whose counts keep their ratios."""
    members = []
    for name, data in datasets.items():
        own, half = [cell for cell in cells if cell.dataset == name], (data.sample.train or 0) // 2
        largest = max([half, *(cell.n_weak for cell in own if cell.n_weak != "all")])
        for cell in own:
            if cell.n_gold == "all" or cell.n_gold <= half:
                weak = cell.n_weak
                scaled = weak if weak in (0, "all") else max(1, int(weak) * half // largest)
                members.append((replace(cell, n_weak=scaled), cells[cell]))
    return gather(members)
