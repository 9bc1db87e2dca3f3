"""A study's gains, crossovers and per-student figures."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.analysis.crossover import locate
from goldcross.analysis.frames import ARM, arms, read_frame, write_frame
from goldcross.analysis.gains import Gains, paired_gains
from goldcross.analysis.resampling import influence, resampling_noise
from goldcross.analysis.scaling import scaling_exponent
from goldcross.data.dataset import Dataset
from goldcross.files import Location, Settings

NEGLIGIBLE_GAIN = 0.01
_CEILING_MAX_GOLD = 50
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
}


def analyse_study(
    spec: Settings, cells_file: Location, labels: list[Location], outputs: dict[str, Location]
) -> None:
    all_cells = read_frame(cells_file)
    rows: dict[str, list[Settings]] = {table: [] for table in _COLUMNS}
    for name, dataset in zip(spec["datasets"], map(Dataset.load, labels), strict=True):
        own = all_cells[all_cells.dataset == name].reset_index(drop=True)
        groups = dataset.group[dataset.labelled_in("test")]
        noise = resampling_noise([_influence(path) for path in own.path], groups)
        for arm, cells in arms(own):
            rows["students"].append(arm | _student(cells))
            if ((cells.n_gold > 0) & (cells.n_weak > 0)).any():
                gains = paired_gains(cells, noise[:, cells.index])
                rows["gains"] += [arm | row for row in _points(gains, cells)]
                rows["crossover"] += [arm | row for row in _crossovers(gains)]
    for table, columns in _COLUMNS.items():
        frame = pd.DataFrame(rows[table], columns=[*ARM, *columns])
        counts = [column for column in columns if column.endswith(("after", "before"))]
        write_frame(frame.astype(dict.fromkeys(counts, "Int64")), outputs[table])


def _influence(metrics_file: str) -> np.ndarray:
    with np.load(Path(metrics_file).with_name("predictions.npz")) as predictions:
        return influence(predictions["targets"], predictions["logits"])


def _student(cells: pd.DataFrame) -> Settings:
    few = cells[(cells.n_weak > 0) & (cells.n_gold <= _CEILING_MAX_GOLD)]
    gold_only = cells[cells.n_weak == 0].groupby("n_gold").auc.mean()
    return {
        "weak_ceiling": few.groupby(["n_gold", "n_weak"]).auc.mean().max(),
        "beta": scaling_exponent(gold_only.index.to_numpy(), gold_only.to_numpy()),
    }


def _points(gains: Gains, cells: pd.DataFrame) -> Iterator[Settings]:
    means = cells.groupby(["n_gold", "n_weak"])[["auc", "n_weak_used"]].mean()
    points = zip(gains.n_gold, gains.n_weak, gains.mean, *gains.bounds, gains.regimes, strict=True)
    for n_gold, n_weak, gain, *interval in points:
        auc, used = means.loc[n_gold, n_weak]
        values = [n_gold, n_weak, round(used), auc - gain, auc, gain, *interval]
        yield dict(zip(_COLUMNS["gains"], values, strict=True))


def _crossovers(gains: Gains) -> Iterator[Settings]:
    for n_weak in [*np.unique(gains.n_weak).tolist(), "best"]:
        curve = gains.curve(n_weak)
        fade = {
            f"fade_{key}": value for key, value in asdict(locate(curve, NEGLIGIBLE_GAIN)).items()
        }
        yield {"n_weak": n_weak, **asdict(locate(curve)), **fade}
