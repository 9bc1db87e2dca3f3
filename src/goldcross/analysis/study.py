"""All the tables that are computed from a study's finished cells."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from goldcross.analysis import backtest, classes, effects, noise
from goldcross.analysis.estimates import CellAUCs
from goldcross.analysis.frames import ARM, POINT, arms, even_grid, read_logits
from goldcross.analysis.gains import paired_gains
from goldcross.base.records import Row
from goldcross.core.crossover import locate
from goldcross.core.gains import DRAWS, NEGLIGIBLE_GAIN, Gains
from goldcross.core.resampling import influence, resampling_noise
from goldcross.data.dataset import Dataset
from goldcross.training.settings import OTHER_PENALTIES

# The columns of each table, after those of `ARM`.
_COLUMNS = {
    "gains": [*POINT, "n_weak_used", "gold_only_auc", "auc", "gain", "low", "high", "regime"],
    "crossover": [
        *("n_weak", "estimate", "low", "high", "status", "after", "before"),
        *("fade_estimate", "fade_low", "fade_high", "fade_status", "fade_after", "fade_before"),
        *(f"{name}_{part}" for name in OTHER_PENALTIES for part in ("estimate", "status")),
    ],
    "students": ["weak_ceiling", "beta"],
    "classes": classes.COLUMNS,
    "effects": effects.COLUMNS,
    "noise": noise.COLUMNS,
}


def analyse_study(
    cells: pd.DataFrame,
    datasets: Mapping[str, Dataset],
    coarse: list[tuple[str, str]],
    replays: list[pd.DataFrame],
    graded: Container[str] = (),
) -> tuple[dict[str, pd.DataFrame], np.ndarray]:
    """The tables by the stem of their file, and the resampling noise.

    `cells` holds the complete arms, as `read_cells` returns them. `coarse` holds the data set and
    the name of each labeler whose answers are projected. `replays` are the back-test's decisions.
    The labelers `graded` get no crossover for each class, which would take most of the time.
    The noise has shape (DRAWS, cells), and holds the change in each cell's AUC under each
    resample of the test groups.
    """
    cells = cells.reset_index(drop=True)
    study = CellAUCs(cells, _test_noise(cells, datasets))
    rows: dict[str, list[Row]] = {table: [] for table in _COLUMNS}
    for arm, arm_cells in arms(cells):
        aucs = CellAUCs(arm_cells, study.noise)
        by_class = arm["control"] == "none" and arm["labeler"] not in graded
        for table, arm_rows in _analyse_arm(
            aucs, datasets[arm["dataset"]], by_class=by_class
        ).items():
            rows[table] += [{**arm, **row} for row in arm_rows]
    rows["effects"] = list(effects.effect_rows(study))
    rows["noise"] = list(noise.noise_costs(study, coarse))

    tables = {name: _table(rows[name], columns) for name, columns in _COLUMNS.items()}
    draws = backtest.scored_draws(replays, cells)
    return tables | {"backtest": backtest.summary(draws), "backtest-draws": draws}, study.noise


def _table(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    # A missing value would otherwise turn a column of gold counts into floats.
    counts = [column for column in columns if column.endswith(("after", "before"))]
    return pd.DataFrame(rows, columns=[*ARM, *columns]).astype(dict.fromkeys(counts, "Int64"))


def _test_noise(cells: pd.DataFrame, datasets: Mapping[str, Dataset]) -> np.ndarray:
    changes = np.empty((DRAWS, len(cells)))
    for name, rows in cells.groupby("dataset"):
        dataset = datasets[name]
        test = dataset.labelled_in("test")
        targets = dataset.targets[test]
        influences = (influence(targets, read_logits(path)) for path in rows.path)
        changes[:, rows.index] = resampling_noise(influences, dataset.group[test])
    return changes


def _analyse_arm(aucs: CellAUCs, dataset: Dataset, *, by_class: bool) -> dict[str, list[Row]]:
    """One arm's rows, by table."""
    even = CellAUCs(even_grid(aucs.cells), aucs.noise)
    ceiling = even.weak_ceiling()
    student: Row = {"weak_ceiling": ceiling.mean if ceiling else None}
    rows = {"students": [student | {"beta": aucs.scaling_exponent()}]}
    if gains := aucs.gains():
        rows["gains"] = list(_gain_rows(gains, aucs.cells))
        rows["crossover"] = list(_crossover_rows(gains, even.gains() or gains))
        for name in OTHER_PENALTIES:
            if (other := aucs.cells.assign(auc=aucs.cells.get(f"auc_{name}"))).auc.notna().all():
                _add_crossovers(rows["crossover"], name, other)
        if dataset.task != "binary" and by_class:
            rows["classes"] = list(classes.class_crossovers(even.cells, dataset))
    return rows


def _gain_rows(gains: Gains, cells: pd.DataFrame) -> Iterator[Row]:
    means = cells.groupby(POINT)[["auc", "n_weak_used"]].mean()
    points = zip(gains.n_gold, gains.n_weak, gains.mean, *gains.bounds, gains.regimes, strict=True)
    for n_gold, n_weak, gain, low, high, regime in points:
        auc, used = means.loc[n_gold, n_weak]
        values = [n_gold, n_weak, round(used), auc - gain, auc, gain, low, high, regime]
        yield dict(zip(_COLUMNS["gains"], values, strict=True))


def _crossover_rows(gains: Gains, on_even_grid: Gains) -> Iterator[Row]:
    """A row per weak count, and one for the best. `fade_*` is where the gain gets negligible."""
    for n_weak in [*np.unique(gains.n_weak).tolist(), "best"]:
        curve = (on_even_grid if n_weak == "best" else gains).curve(n_weak)
        fade = asdict(locate(curve, NEGLIGIBLE_GAIN))
        fade_columns = {f"fade_{key}": value for key, value in fade.items()}
        yield {"n_weak": n_weak, **asdict(locate(curve)), **fade_columns}


def _add_crossovers(rows: list[Row], prefix: str, cells: pd.DataFrame) -> None:
    """Add to each row the crossover that other AUCs of the same cells give, with no interval."""
    gains, on_even_grid = paired_gains(cells), paired_gains(even_grid(cells))
    for row, other in zip(rows, _crossover_rows(gains, on_even_grid), strict=True):
        row |= {f"{prefix}_{part}": other[part] for part in ("estimate", "status")}
