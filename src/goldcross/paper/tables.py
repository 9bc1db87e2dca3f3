"""The paper's tables, measured again. Columns that start with `published` are the paper's own."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from goldcross.analysis.estimates import POINT, Estimate, Scores
from goldcross.base.files import Settings
from goldcross.core.crossover import locate
from goldcross.paper import published
from goldcross.paper.run import Run


def table_1(run: Run) -> pd.DataFrame:
    """PCam: a row per gold and weak count."""
    scores = run.experiment("pcam")
    theirs = published.TABLE_1.stack().rename("auc").to_frame()
    table = _beside(_operating_points(scores), theirs)
    return table.assign(published_best_gain=table.n_gold.map(published.TABLE_1_BEST_GAIN))


def figure_2(run: Run) -> pd.DataFrame:
    """ISIC and ChestX-ray14, for which the paper prints no table."""
    parts = {name: _operating_points(run.experiment(name)) for name in ("isic", "chest")}
    return pd.concat(parts, names=["experiment"]).reset_index()


def _operating_points(scores: Scores) -> pd.DataFrame:
    """One arm's mean AUC, gain and regime, by gold and weak count."""
    table = scores.cells.groupby(POINT).auc.mean().to_frame()
    if gains := scores.gains():
        (low, high), points = gains.bounds, [gains.n_gold, gains.n_weak]
        measured = {"gain": gains.mean, "low": low, "high": high, "regime": gains.regimes}
        table = table.join(pd.DataFrame(measured, pd.MultiIndex.from_arrays(points, names=POINT)))
    return table.reindex(columns=["auc", "gain", "low", "high", "regime"])


def table_2(run: Run) -> pd.DataFrame:
    """PCam: the labeler against random flips, at the experiment's largest weak count."""
    labeler, random = (run.experiment("noise_pcam", control) for control in ("none", "random"))
    gaps = labeler.with_weak.minus(random.with_weak)
    regimes = labeler.regime_at()
    rows = []
    for point in sorted(gaps.where(n_weak=gaps.cells.n_weak.max()).cells.groupby(POINT).groups):
        aucs = (own.at([point]).mean().mean for own in (labeler, random))
        gap = gaps.at([point]).mean()
        rows.append([*point, *aucs, gap.mean, *gap.bounds, regimes.get(point, "")])
    columns = [*POINT, "structured", "random", "gap", "low", "high", "regime"]
    return _beside(pd.DataFrame(rows, columns=columns).set_index("n_gold"), published.TABLE_2)


def table_3(run: Run) -> pd.DataFrame:
    """PCam: each student's weak ceiling, crossover and scaling exponent."""
    rows = []
    for network, scores in run.networks("students").items():
        gains = scores.gains()
        crossover = asdict(locate(gains.curve("best"))) if gains else {}
        rows.append(
            {"network": network, "student": scores.cells.student.iloc[0], "beta": scores.exponent()}
            | _columns("ceiling", scores.ceiling())
            | {f"crossover_{key}": value for key, value in crossover.items()}
        )
    crossover_columns = [f"crossover_{key}" for key in ("estimate", "low", "high", "status")]
    columns = ["network", "student", *_names("ceiling"), *crossover_columns, "beta"]
    table = _beside(pd.DataFrame(rows, columns=columns).set_index("network"), published.TABLE_3)
    return table.sort_values("published_million_parameters")


def table_4(run: Run) -> pd.DataFrame:
    """PCam: the pretrained DenseNets on gold alone."""
    cells = run.experiment("students").where(n_weak=0).cells
    chosen = [scores.cells.student.iloc[0] for scores in run.networks("students").values()]
    cells = cells.assign(network=[student.partition(".")[0] for student in cells.student])
    cells = cells[cells.student.isin(chosen) & cells.network.isin(published.DENSENETS)]
    measured = cells.groupby(["n_gold", "network"]).auc.agg(auc="mean", deviation="std")
    return _beside(measured, published.TABLE_4)


def table_labelers(run: Run) -> pd.DataFrame:
    """Each labeler's scores and weak ceiling; a second labeler's also against the first's."""
    rows = []
    for name in published.DATASETS:
        scores = run.experiment(name)
        figures = {"published_accuracy": published.LABELER_ACCURACY[name]}
        column, auc = published.LABELER_AUC[name]
        rows.append(
            {"experiment": name, f"published_{column}": auc} | figures | _labeler(run, scores)
        )
    second = run.experiment("second_labeler")
    arms = [second.where(labeler=[name, ""]) for name in second.with_weak.cells.labeler.unique()]
    for scores in arms[1:]:
        ceiling, first = scores.ceiling(), arms[0].ceiling()
        shift = _columns("shift", ceiling - first if ceiling and first else None)
        rows.append({"experiment": "second_labeler"} | _labeler(run, scores) | shift)
    scored = ["accuracy", "auc", "task_auc"]
    columns = ["experiment", "dataset", "labeler", *scored, *_names("ceiling"), *_names("shift")]
    return pd.DataFrame(rows, columns=[*columns, *(f"published_{name}" for name in scored)])


def _labeler(run: Run, scores: Scores) -> Settings:
    row = run.assessed(run.labelers, scores)
    return {} if row is None else row.to_dict() | _columns("ceiling", scores.ceiling())


def _names(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def _columns(name: str, estimate: Estimate | None) -> Settings:
    if not estimate:
        return {}
    # With few seeds, an interval can reach past what is possible.
    ends = np.clip(estimate.bounds, 0 if name == "ceiling" else -1, 1)
    return dict(zip(_names(name), (estimate.mean, *ends), strict=True))


def _beside(measured: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    return measured.join(theirs.add_prefix("published_"), how="outer").reset_index()
