"""A study's gains, crossovers and per-student figures, and the analyses that build on them."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.analysis import backtest, classes, effects, noise
from goldcross.analysis.estimates import Scores
from goldcross.analysis.frames import ARM, arms, even_grid, read_frame, read_logits, write_frame
from goldcross.analysis.unfinished import read_cells
from goldcross.base.files import Location, Settings, write_arrays
from goldcross.core.crossover import locate
from goldcross.core.gains import DRAWS, NEGLIGIBLE_GAIN, Gains
from goldcross.core.resampling import influence, resampling_noise
from goldcross.data.dataset import Dataset

_COLUMNS = {
    "gains": [
        *("n_gold", "n_weak", "n_weak_used", "gold_only_auc", "auc"),
        *("gain", "low", "high", "regime"),
    ],
    "crossover": [
        *("n_weak", "estimate", "low", "high", "status", "after", "before"),
        *("fade_estimate", "fade_low", "fade_high", "fade_status", "fade_after", "fade_before"),
    ],
    "students": ["weak_ceiling", "beta"],
    "classes": classes.COLUMNS,
    "effects": effects.COLUMNS,
    "noise": noise.COLUMNS,
}


def analyse_study(
    spec: Settings,
    cells_file: Location,
    labels: list[Location],
    outputs: dict[str, Location],
    replays: Iterable[Location] = (),
) -> None:
    datasets = dict(zip(spec["datasets"], map(Dataset.load, labels), strict=True))
    scores = _resampled(read_cells(Path(cells_file).parent)[0], datasets)
    rows: dict[str, list[Settings]] = {table: [] for table in _COLUMNS}
    for arm, cells in arms(scores.cells):
        own, dataset = Scores(cells, scores.noise), datasets[arm["dataset"]]
        even = Scores(even_grid(cells), scores.noise)
        ceiling = even.ceiling()
        student = {"weak_ceiling": ceiling and ceiling.mean, "beta": own.exponent()}
        rows["students"].append(arm | student)
        if gains := own.gains():
            rows["gains"] += [arm | row for row in _points(gains, cells)]
            rows["crossover"] += [arm | row for row in _crossovers(gains, even.gains() or gains)]
            if dataset.task != "binary" and arm["control"] == "none":
                rows["classes"] += [
                    arm | row for row in classes.class_crossovers(even.cells, dataset)
                ]
    rows["effects"] = list(effects.effects(scores))
    rows["noise"] = list(noise.noise_costs(scores, spec["coarse"]))
    for table, columns in _COLUMNS.items():
        frame = pd.DataFrame(rows[table], columns=[*ARM, *columns])
        counts = [column for column in columns if column.endswith(("after", "before"))]
        write_frame(frame.astype(dict.fromkeys(counts, "Int64")), outputs[table])
    draws = backtest.scored_draws(map(read_frame, replays), scores.cells)
    write_frame(backtest.summary(draws), outputs["backtest"])
    write_frame(draws, outputs["draws"])
    write_arrays(outputs["resamples"], noise=scores.noise)


def _resampled(cells: pd.DataFrame, datasets: dict[str, Dataset]) -> Scores:
    changes = np.empty((DRAWS, len(cells)))
    for name, own in cells.groupby("dataset"):
        dataset = datasets[name]
        test = dataset.labelled_in("test")
        targets = dataset.targets[test]
        influences = (influence(targets, read_logits(path)) for path in own.path)
        changes[:, own.index] = resampling_noise(influences, dataset.group[test])
    return Scores(cells, changes)


def _points(gains: Gains, cells: pd.DataFrame) -> Iterator[Settings]:
    means = cells.groupby(["n_gold", "n_weak"])[["auc", "n_weak_used"]].mean()
    points = zip(gains.n_gold, gains.n_weak, gains.mean, *gains.bounds, gains.regimes, strict=True)
    for n_gold, n_weak, gain, *interval in points:
        auc, used = means.loc[n_gold, n_weak]
        values = [n_gold, n_weak, round(used), auc - gain, auc, gain, *interval]
        yield dict(zip(_COLUMNS["gains"], values, strict=True))


def _crossovers(gains: Gains, even: Gains) -> Iterator[Settings]:
    for n_weak in [*np.unique(gains.n_weak).tolist(), "best"]:
        curve = (even if n_weak == "best" else gains).curve(n_weak)
        fade = {
            f"fade_{key}": value for key, value in asdict(locate(curve, NEGLIGIBLE_GAIN)).items()
        }
        yield {"n_weak": n_weak, **asdict(locate(curve)), **fade}
