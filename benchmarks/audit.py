"""Compare the audit's estimate of its own precision with the known truth.

Run the study backtest.yaml first. Then, in the same folder:  python benchmarks/audit.py
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from goldcross.audit.findings import cross_fitted_answers
from goldcross.audit.lists import USEFUL, SuspectList, gold_list, weak_list
from goldcross.data.draw import draw_cell
from goldcross.decision.case import Case
from goldcross.decision.head import HeadInputs, head_result
from goldcross.jobs.graph import Output, PlannedJob
from goldcross.runs.plan import Plan
from goldcross.stages import backtest
from goldcross.stages._case import CaseSpec, load_case

RESULTS = Path("results/backtest")
# Where each rule that a case reads from writes its files.
FOLDERS = {
    "labels": RESULTS / "work/labels",
    "score": RESULTS / "work/score",
    "features": Path("resources/features"),
    "embed": Path("resources/embeddings"),
}
SEEDS, GOLD_COUNTS = 10, (50, 500)


def case_of(spec: CaseSpec, job: PlannedJob) -> Case:
    """The case that a job of the rule `backtest` reads."""

    def path(source: Output) -> Path:
        return FOLDERS[source.rule] / f"{source.key}.npz"

    labels, features = (path(job.inputs[name]) for name in ("labels", "features"))
    scores, vectors = (list(map(path, job.inputs[name])) for name in ("scores", "vectors"))
    return load_case(spec, labels, features, scores, vectors)


def flipped(truth: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    count, classes = truth.shape
    moves = (rng.random(count) < rate) * rng.integers(1, classes, count)
    return np.eye(classes, dtype=bool)[(truth.argmax(axis=1) + moves) % classes]


def head_probabilities(case: Case) -> np.ndarray:
    """The head's probabilities. A back-test has no encoders, so the student's features stand in."""
    priors = [own.task_scores(case.gold[:0]) for own in case.labelers.values()]
    inputs = HeadInputs(case.dataset, priors, case.features, [case.features.shape[1]])
    return head_result(inputs).probabilities


def trials(whole: Case, n_gold: int, seed: int) -> Iterator[tuple[str, SuspectList, np.ndarray]]:
    """Yield the name of each kind of label error, its list of suspects, and the true classes."""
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
        noisy = replace(case, dataset=dataset)
        yield f"gold, {errors}", gold_list(noisy, head_probabilities(noisy)), truth[case.gold]
    probabilities = head_probabilities(case)
    for errors, labels in {"20% flips": flipped(truth, 0.2, rng), "VLM": answers}.items():
        yield f"weak, {errors}", weak_list(case, name, labels, probabilities), truth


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
    for job in Plan.load(RESULTS).jobs["backtest"].values():
        spec = TypeAdapter(backtest.Spec).validate_json(job.spec).case
        if spec.dataset in ("digits", "pcam"):
            whole = case_of(spec, job)
            rows += [
                {"data": spec.dataset, "labels": what, "gold": n_gold} | scored(*found)
                for n_gold in GOLD_COUNTS
                for seed in range(SEEDS)
                for what, *found in trials(whole, n_gold, seed)
            ]
    table = pd.DataFrame(rows).set_index(["data", "labels", "gold"]).astype(float)
    print(table.groupby(level=[0, 1, 2]).mean().round(2).to_string())
