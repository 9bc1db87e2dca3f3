"""The paper's tables with this run's values. Columns named `published_*` hold the paper's own."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from goldcross.analysis.estimates import CellAUCs, Estimate
from goldcross.analysis.frames import POINT
from goldcross.base.records import Row
from goldcross.core.crossover import locate
from goldcross.paper import published
from goldcross.paper.experiments import Experiments, labeler_row, network_of


def table_1(run: Experiments) -> pd.DataFrame:
    """PCam's AUC and gain at each gold and weak count."""
    published_aucs = published.TABLE_1.stack().rename("auc").to_frame()
    table = _with_published(_by_point(run.experiment("pcam")), published_aucs)
    return table.assign(published_best_gain=table.n_gold.map(published.TABLE_1_BEST_GAIN))


def figure_2(run: Experiments) -> pd.DataFrame:
    """The same for ISIC and ChestX-ray14, for which the paper has a figure but no table."""
    parts = {name: _by_point(run.experiment(name)) for name in ("isic", "chest")}
    return pd.concat(parts, names=["experiment"]).reset_index()


def _by_point(aucs: CellAUCs) -> pd.DataFrame:
    """One arm's mean AUC, gain and regime, indexed by gold and weak count."""
    table = aucs.cells.groupby(POINT).auc.mean().to_frame()
    if gains := aucs.gains():
        (low, high), points = gains.bounds, [gains.n_gold, gains.n_weak]
        measured = {"gain": gains.mean, "low": low, "high": high, "regime": gains.regimes}
        table = table.join(pd.DataFrame(measured, pd.MultiIndex.from_arrays(points, names=POINT)))
    return table.reindex(columns=["auc", "gain", "low", "high", "regime"])


def table_2(run: Experiments) -> pd.DataFrame:
    """PCam's AUC with the labeler and with random flips, at the experiment's largest weak count."""
    labeler, random = (run.experiment("noise_pcam", control) for control in ("none", "random"))
    gaps = labeler.with_weak.minus(random.with_weak)
    regimes = labeler.regime_by_point()
    rows = []
    for point in sorted(gaps.where(n_weak=gaps.cells.n_weak.max()).cells.groupby(POINT).groups):
        means = (aucs.at([point]).mean().mean for aucs in (labeler, random))
        gap = gaps.at([point]).mean()
        rows.append([*point, *means, gap.mean, *gap.bounds, regimes.get(point, "")])
    columns = [*POINT, "structured", "random", "gap", "low", "high", "regime"]
    measured = pd.DataFrame(rows, columns=columns).set_index("n_gold")
    return _with_published(measured, published.TABLE_2)


def table_3(run: Experiments) -> pd.DataFrame:
    """Each student's weak ceiling, crossover and scaling exponent on PCam."""
    rows = []
    for network, aucs in run.networks("students").items():
        gains = aucs.gains()
        crossover = asdict(locate(gains.curve("best"))) if gains else {}
        row: Row = {"network": network, "student": aucs.cells.student.iloc[0]}
        row |= {"beta": aucs.scaling_exponent(), **_estimate("ceiling", aucs.weak_ceiling())}
        rows.append(row | {f"crossover_{key}": value for key, value in crossover.items()})
    crossover_columns = [f"crossover_{key}" for key in ("estimate", "low", "high", "status")]
    columns = ["network", "student", *_estimate_columns("ceiling"), *crossover_columns, "beta"]
    measured = pd.DataFrame(rows, columns=columns).set_index("network")
    return _with_published(measured, published.TABLE_3).sort_values("published_million_parameters")


def table_4(run: Experiments) -> pd.DataFrame:
    """The gold-only AUC of the pretrained DenseNets on PCam."""
    cells = run.experiment("students").where(n_weak=0).cells
    students = [aucs.cells.student.iloc[0] for aucs in run.networks("students").values()]
    cells = cells.assign(network=[network_of(student) for student in cells.student])
    cells = cells[cells.student.isin(students) & cells.network.isin(published.DENSENETS)]
    measured = cells.groupby(["n_gold", "network"]).auc.agg(auc="mean", deviation="std")
    return _with_published(measured, published.TABLE_4)


def table_labelers(run: Experiments) -> pd.DataFrame:
    """Each labeler's scores and weak ceiling.

    In the experiment `second_labeler`, `shift` is a labeler's ceiling minus the first labeler's.
    """
    rows = []
    for name in published.DATASETS:
        column, auc = published.LABELER_AUC[name]
        row: Row = {"experiment": name, f"published_{column}": auc}
        row["published_accuracy"] = published.LABELER_ACCURACY[name]
        rows.append(row | _labeler_scores(run, run.experiment(name)))
    second = run.experiment("second_labeler")
    arms = [second.where(labeler=[name, ""]) for name in second.with_weak.cells.labeler.unique()]
    for aucs in arms[1:]:
        ceiling, first = aucs.weak_ceiling(), arms[0].weak_ceiling()
        shift = _estimate("shift", ceiling - first if ceiling and first else None)
        rows.append({"experiment": "second_labeler", **_labeler_scores(run, aucs), **shift})
    scores = ["accuracy", "auc", "task_auc"]
    columns = [
        *("experiment", "dataset", "labeler", *scores),
        *(*_estimate_columns("ceiling"), *_estimate_columns("shift")),
        *(f"published_{name}" for name in scores),
    ]
    return pd.DataFrame(rows, columns=columns)


def _labeler_scores(run: Experiments, aucs: CellAUCs) -> Row:
    row = labeler_row(run.labelers, aucs)
    return {} if row is None else {**row.to_dict(), **_estimate("ceiling", aucs.weak_ceiling())}


def _estimate_columns(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def _estimate(name: str, estimate: Estimate | None) -> Row:
    if not estimate:
        return {}
    # With few seeds, an interval can reach past the values that an AUC or a difference can take.
    ends = np.clip(estimate.bounds, 0 if name == "ceiling" else -1, 1)
    return dict(zip(_estimate_columns(name), (estimate.mean, *ends), strict=True))


def _with_published(measured: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    return measured.join(paper.add_prefix("published_"), how="outer").reset_index()
