"""Expand a study's experiments into cells, with no cell twice."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import product

from goldcross.labeling.methods import load_method
from goldcross.labeling.rule import AGREE
from goldcross.study.file import StudyFile
from goldcross.study.schema import Data, Experiment
from goldcross.training.settings import Cell

_NEED_A_PROJECTION = ("projected", "entrywise", "entrywise-projected")
_NOT_PROJECTED = ("oracle", "entrywise")


Cells = dict[Cell, list[str]]  # Each cell, with the experiments that it belongs to.


def gather(members: Iterable[tuple[Cell, list[str]]]) -> Cells:
    """Merge the cells that occur more than once, and their lists of experiments."""
    cells: Cells = {}
    for cell, experiments in members:
        cells[cell] = list(dict.fromkeys([*cells.get(cell, ()), *experiments]))
    return cells


def expand(file: StudyFile) -> Cells:
    """Every cell that the experiments ask for, and the gold-only cell that each is paired with."""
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
    def chosen(axis: str, given: list[str] | None, known: Collection[str]) -> list[str]:
        for value in given or ():
            file.require_known(("experiments", name, axis), value, known)
        return given or []

    seeds, graded = grid.seed_numbers, list(file.study.graded_labelers)
    _check_graded(file, name, grid)
    for dataset in chosen("dataset", grid.dataset, file.study.datasets) or file.study.datasets:
        data = file.study.datasets[dataset]
        if not (data.labelers or graded) and any(grid.weak):
            problem = (
                f"weak labels need a labeler. Add `labelers` to '{dataset}', or set `weak: 0`."
            )
            raise file.error(("experiments", name), problem)
        named = chosen("labeler", grid.labeler, [*data.labelers, *graded])
        named = named or [*data.default_labelers, *graded]
        labelers: list[str | None] = [*named] or [None]
        if AGREE in grid.filter and not any(_is_ensemble(data, own) for own in named):
            problem = f"`agree` needs a labeler of '{dataset}' that has `combine`. Add one."
            raise file.error(("experiments", name, "filter"), problem)
        axes = (grid.student, labelers, grid.filter, grid.projection, grid.control, grid.method)
        for values in product(*axes, grid.recipe, grid.draw, grid.gold, grid.weak, seeds):
            if cell := _simplest(Cell(dataset, *values), data):  # type: ignore[arg-type]
                yield cell


def _check_graded(file: StudyFile, name: str, grid: Experiment) -> None:
    if not (graded := file.study.graded):
        return
    if graded.encoder in grid.student:
        problem = (
            f"graded labelers are fitted on {graded.encoder}, so as a student it would copy their "
            "errors too easily. Choose another student, or another `graded.encoder`."
        )
        raise file.error(("experiments", name, "student"), problem)
    first = next(iter(file.study.experiments.values()))
    if file.study.compare == "law" and set(grid.seed_numbers) != set(first.seed_numbers):
        problem = (
            "each seed has its own graded labelers, and their quality is a mean over the seeds. "
            "So give all experiments the same seeds."
        )
        raise file.error(("experiments", name, "seeds"), problem)
    for dataset, data in file.study.datasets.items():
        for labeler in graded.labelers.keys() & data.labelers.keys():
            problem = f"'{dataset}' has a labeler of this name too. Rename one."
            raise file.error(("graded", "labelers", labeler), problem)


def _is_ensemble(data: Data, labeler: str | None) -> bool:
    return labeler in data.labelers and bool(data.labelers[labeler].combine)


def _simplest(cell: Cell, data: Data) -> Cell | None:
    """Clear the settings that play no part, so that cells which would train alike are equal.

    Return None for a combination of settings that has no meaning.
    """
    if not cell.n_weak:
        return cell.gold_only()
    if cell.control != "none" and load_method(str(cell.method)).labels:
        return None  # A control replaces hard labels, and this method uses another kind.
    if cell.filter == AGREE and not _is_ensemble(data, cell.labeler):
        return None
    if not ((labeler := data.labelers.get(str(cell.labeler))) and labeler.covers):
        if cell.control in _NEED_A_PROJECTION:
            return None
        cell = replace(cell, projection="map")
    if cell.control in _NOT_PROJECTED:
        cell = replace(cell, projection=None)
    return (
        replace(cell, labeler=None) if (cell.control, cell.filter) == ("oracle", "none") else cell
    )


def _shrunk(cells: Cells, datasets: dict[str, Data]) -> Cells:
    """Fit the grid to a smaller pool: half for gold labels, and half for weak ones.

    Gold counts that do not fit are dropped. Weak counts are scaled, and keep their ratios.
    """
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
