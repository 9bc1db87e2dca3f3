"""Gather finished cells, and the splits that they were trained on, into tables."""

import math

import pandas as pd

from goldcross.analysis.frames import ARM, write_frame
from goldcross.base.errors import StudyError, listing
from goldcross.base.files import Location, Settings, read_json
from goldcross.base.fingerprints import canonical, fingerprint
from goldcross.data.dataset import Dataset

_COLUMNS = [
    *("n_gold", "n_weak", "seed", "auc", "path", "accuracy", "calibration_error"),
    *("n_gold_used", "n_weak_used", "n_validation_used", "n_test", "n_test_copies", "steps"),
    *("seconds", "peak_memory_mb", "device", "precision", "experiments"),
]


def collect(
    spec: Settings,
    metrics: list[str],
    labels: list[Location],
    *,
    cells: Location,
    missing: Location,
    splits: Location,
) -> None:
    records = [read_json(path) | {"path": path} for path in metrics]
    stale = [
        record["path"]
        for record, expected in zip(records, spec["cells"], strict=True)
        if fingerprint(canonical(record["spec"])) != expected
    ]
    if stale:
        raise StudyError(
            f"These cells were trained on other settings, data or code: {listing(stale)}. "
            "Delete them, and run again."
        )
    frame, identity = pd.DataFrame(records), [*ARM, "n_gold", "n_weak", "seed"]
    frame["experiments"] = spec["experiments"]
    # A built-in pool's size is unknown when planning, so `all` and that number can both be run.
    frame["experiments"] = frame.groupby(identity, dropna=False, sort=False).experiments.transform(
        lambda lists: "|".join(dict.fromkeys(name for names in lists for name in names))
    )
    frame = frame[[*ARM, *_COLUMNS]].drop_duplicates(identity)
    write_frame(frame, cells)

    datasets = dict(zip(spec["datasets"], map(Dataset.load, labels), strict=True))
    absent = pd.DataFrame([_counted(cell, datasets) for cell in spec["missing"]], columns=identity)
    write_frame(absent, missing)

    parts = [
        pd.DataFrame(
            {"dataset": name, "image": data.image, "split": data.split, "group": data.group}
        )
        for name, data in datasets.items()
    ]
    write_frame(pd.concat(parts).sort_values(["dataset", "image"]), splits)


def _counted(cell: Settings, datasets: dict[str, Dataset]) -> Settings:
    """`all` as a number, or as infinity for a data set that is not prepared yet."""
    data = datasets.get(cell["dataset"])
    sizes = {"n_gold": len(data.labelled_in("train")), "n_weak": len(data.pool)} if data else {}
    return cell | {
        key: sizes.get(key, math.inf) for key in ("n_gold", "n_weak") if cell[key] == "all"
    }
