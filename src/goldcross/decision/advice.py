"""Everything that `decide` finds for one data set, as the rows of its tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from goldcross.base.records import Row
from goldcross.core.gains import INTERVAL
from goldcross.core.verdicts import FEWEST_OF_A_CLASS, papers_rule
from goldcross.data.draw import labelling_order
from goldcross.decision.case import Candidate, Case, require_scorable
from goldcross.decision.caveats import dataset_notes, labeler_remarks
from goldcross.decision.choice import choose
from goldcross.decision.estimator import LABELER, MERGE, CrossValidation, Evidence
from goldcross.decision.posterior import CurvePosterior, Forecast

_FORECAST_STEPS = 4


@dataclass(frozen=True)
class Advice:
    decision: list[Row]  # The verdict, in a row for each labeler.
    forecast: list[Row]  # A row for each labeler and number of further gold labels.
    classes: list[Row]  # A verdict for each labeler and class. A binary task has none.
    methods: list[Row]  # The cross-validated AUC of each candidate's head.
    notes: list[str]
    batch: list[str]  # The names of a random batch of images to label next.


def advise(case: Case, name: str, methods: list[str], budget: int | None) -> Advice:
    """Whether weak labels would help, which of `methods` to use, and what more labels would bring.

    `name` is the data set's, for error messages. `budget` is the number of further gold labels to
    forecast for. By default, it is the number at hand.
    """
    require_scorable(case, name)
    validation = CrossValidation(case.subsample(case.gold, case.weak), methods)
    evidence, picked = validation.evidence(), choose(validation)
    horizon = budget or evidence.n_gold
    decision, forecast, most_to_settle = list[Row](), list[Row](), 0
    for labeler in case.labelers:
        posterior = CurvePosterior(evidence, labeler)
        to_settle = posterior.labels_to_settle()
        most_to_settle = max(most_to_settle, to_settle or 0)
        decision.append(_decision_row(validation, labeler, posterior.after(0), to_settle, picked))
        forecast += _forecast_rows(posterior, labeler, evidence.n_gold, horizon)
    # What a model's picks have left is no random sample. `goldcross next --random` allows for that.
    left = case.weak if len(case.scored) == len(case.gold) else case.weak[:0]
    shuffled = labelling_order(case.dataset, left)
    return Advice(
        decision=decision,
        forecast=forecast,
        classes=list(_class_rows(validation)),
        methods=list(_method_rows(validation.candidates, evidence, picked)),
        notes=[*dataset_notes(validation, horizon), *(note.text for note in case.dataset.notes)],
        batch=case.dataset.image[shuffled[: budget or most_to_settle or horizon]].tolist(),
    )


def _decision_row(
    validation: CrossValidation,
    labeler: str,
    today: Forecast,
    labels_to_settle: int | None,
    picked: Candidate,
) -> Row:
    evidence, accuracy = validation.evidence(), validation.accuracy(labeler)
    measured = evidence.measured
    low, high = measured.interval(Candidate(LABELER, labeler))
    return {
        "labeler": labeler,
        "n_gold": evidence.n_gold,
        **_verdict(today),
        "labeler_auc": measured.auc[Candidate(LABELER, labeler)],
        "labeler_auc_low": low,
        "labeler_auc_high": high,
        **_forecast_aucs(today),
        "n_weak": evidence.n_weak,
        "labels_to_settle": labels_to_settle,
        "paper_rule": papers_rule(measured.auc.get(Candidate()), accuracy),
        "labeler_accuracy": accuracy,
        **_cross_validated_aucs(evidence, labeler),
        "remark": " ".join(labeler_remarks(validation.case, labeler, today)),
        "best_method": str(picked),
    }


def _forecast_rows(
    posterior: CurvePosterior, labeler: str, n_gold: int, budget: int
) -> Iterator[Row]:
    today = posterior.after(0)
    for more in np.unique(np.linspace(0, budget, _FORECAST_STEPS + 1).round()).astype(int).tolist():
        forecast = posterior.after(more)
        yield {
            "labeler": labeler,
            "more": more,
            "n_gold": n_gold + more,
            **_verdict(forecast),
            **_forecast_aucs(forecast),
            # This is the AUC that the further labels add to a gold-only student.
            **_mean_and_interval("bought", forecast.gold_only - today.gold_only),
        }


def _class_rows(validation: CrossValidation) -> Iterator[Row]:
    case = validation.case
    positives = case.dataset.targets[case.gold].sum(axis=0)
    for column in validation.classes if case.dataset.task != "binary" else ():
        evidence = validation.evidence([column])
        if evidence.n_rarer < FEWEST_OF_A_CLASS:
            continue
        for labeler in case.labelers:
            yield {
                "labeler": labeler,
                "class": case.dataset.classes[column],
                **_verdict(CurvePosterior(evidence, labeler).after(0)),
                **_cross_validated_aucs(evidence, labeler),
                "labeler_auc": evidence.measured.auc[Candidate(LABELER, labeler)],
                "n_gold": int(positives[column]),
            }


def _method_rows(
    candidates: list[Candidate], evidence: Evidence, picked: Candidate
) -> Iterator[Row]:
    for candidate in candidates:
        if candidate in evidence.measured.auc:
            low, high = evidence.measured.interval(candidate)
            yield {
                "method": candidate.method,
                "labeler": candidate.labeler,
                "low": low,
                "high": high,
                "cv_auc": evidence.measured.auc[candidate],
                "picked": candidate == picked,
            }


def _verdict(forecast: Forecast) -> Row:
    return {"verdict": forecast.verdict, "p_helps": forecast.p_helps}


def _cross_validated_aucs(evidence: Evidence, labeler: str) -> Row:
    heads = {"cv_student_auc": Candidate(), "cv_merged_auc": Candidate(MERGE, labeler)}
    return {name: evidence.measured.auc.get(head) for name, head in heads.items()}


def _forecast_aucs(forecast: Forecast) -> Row:
    return {
        **_mean_and_interval("student_auc", forecast.gold_only),
        **_mean_and_interval("merged_auc", forecast.merged),
        **_mean_and_interval("gain", forecast.gain),
    }


def _mean_and_interval(name: str, draws: np.ndarray) -> Row:
    low, high = np.quantile(draws, INTERVAL).tolist()
    return {name: float(draws.mean()), f"{name}_low": low, f"{name}_high": high}
