"""Compare the audit's estimate of its own precision with the known truth.

Run it in the folder of the back-test, after that study:  python benchmarks/audit.py
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.audit.findings import cross_fitted_answers
from goldcross.audit.lists import USEFUL, SuspectList, gold_list, weak_list
from goldcross.base.files import read_arrays
from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell
from goldcross.decision.case import Case, LabelerInputs
from goldcross.labeling.rule import LabelRule

WORK = "results/backtest/work"
PATHS = {
    "labels": WORK + "/labels/{}.npz",
    "score": WORK + "/scores/{}.npz",
    "features": "resources/features/{}.npz",
    "embed": "resources/embeddings/{}.npz",
}
SEEDS, GOLD_COUNTS = 10, (50, 500)


def load_case(spec: dict, inputs: dict) -> Case:
    """The case that one of the back-test's `replay` jobs reads."""

    def path_of(source: dict) -> str:
        return PATHS[source["rule"]].format(source["key"])

    ((name, rule),) = spec["labelers"]
    scores = read_arrays(path_of(inputs["scores"][0]))["scores"]
    probe = read_arrays(path_of(inputs["probe_features"][0]))["vectors"]
    student = read_arrays(path_of(inputs["features"]))["vectors"]
    labelers = {name: LabelerInputs(LabelRule(**rule), scores, probe)}
    return Case.build(Dataset.load(path_of(inputs["labels"])), student, labelers)


def flipped(truth: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    count, classes = truth.shape
    moves = (rng.random(count) < rate) * rng.integers(1, classes, count)
    return np.eye(classes, dtype=bool)[(truth.argmax(axis=1) + moves) % classes]


def trials(whole: Case, n_gold: int, seed: int) -> Iterator[tuple[str, SuspectList, np.ndarray]]:
    """For each kind of label error: its name, the list of suspects, and their true classes."""
    gold, weak = draw_cell(whole.dataset, n_gold, "all", seed, "random")
    case, rng = whole.subsample(gold, weak), np.random.default_rng(seed)
    truth, ((name, labeler),) = whole.dataset.targets[np.union1d(gold, weak)], case.labelers.items()
    answers = cross_fitted_answers(labeler, case.gold)
    for errors, labels in {
        "none": truth,
        "10% flips": flipped(truth, 0.1, rng),
        "VLM": answers,
    }.items():
        dataset = replace(case.dataset, targets=labels & case.dataset.labelled[:, None])
        yield f"gold, {errors}", gold_list(replace(case, dataset=dataset)), truth[case.gold]
    for errors, labels in {"20% flips": flipped(truth, 0.2, rng), "VLM": answers}.items():
        yield f"weak, {errors}", weak_list(case, name, labels), truth


def scored(listing: SuspectList, truth: np.ndarray) -> dict[str, float]:
    estimate, flagged = listing.estimate, listing.suspects.flagged[:, 0]
    wrong = (listing.suspects.given != truth).any(axis=1)
    if not flagged.any():
        return {"flagged": 0}
    precision, useful = wrong[flagged].mean(), estimate.verdict == USEFUL
    return {
        "flagged": flagged.sum(),
        "chance": wrong.mean(),
        "true": precision,
        "estimate": estimate.precision,
        "covered": estimate.low <= precision <= estimate.high,
        "useful": useful,
        "falsely": useful and precision < wrong.mean() + 0.1,
    }


if __name__ == "__main__":
    rows = []
    for job in json.loads(Path(WORK, "plan.json").read_text())["jobs"]["replay"].values():
        spec = json.loads(job["spec"])
        if spec["dataset"] in ("digits", "pcam"):
            whole = load_case(spec, job["inputs"])
            rows += [
                {"data": spec["dataset"], "labels": what, "gold": n_gold} | scored(*found)
                for n_gold in GOLD_COUNTS
                for seed in range(SEEDS)
                for what, *found in trials(whole, n_gold, seed)
            ]
    table = pd.DataFrame(rows).set_index(["data", "labels", "gold"]).astype(float)
    print(table.groupby(level=[0, 1, 2]).mean().round(2).to_string())
