"""All that `decide` finds for one data set, as rows of its tables."""

from collections.abc import Iterator

import numpy as np

from goldcross.base.errors import listing
from goldcross.base.files import Location, Settings, write_json
from goldcross.core.folds import fold_count
from goldcross.core.gains import INTERVAL, NEGLIGIBLE_GAIN
from goldcross.core.hard_labels import collapse_warning
from goldcross.core.verdicts import papers_rule, verdict
from goldcross.data.draw import random_keys
from goldcross.decision.case import Candidate, Case
from goldcross.decision.choice import choose
from goldcross.decision.estimator import FOLDS, LABELER, CrossValidation, Evidence
from goldcross.decision.posterior import CurvePosterior, Forecast
from goldcross.decision.replay import FORECAST_REACH
from goldcross.decision.shift import told_apart

_FEWEST_FOR_A_CLASS = 5  # On each side.
_NEAR_CHANCE = 0.6
_FORECAST_STEPS = 4


def write_advice(spec: Settings, inputs: Settings, output: Location) -> None:
    whole = Case.load(spec, inputs)
    whole.require_two_classes(spec["dataset"])
    validation = CrossValidation(whole.given(whole.gold, whole.weak), spec["methods"])
    evidence, picked = validation.evidence(), choose(validation)
    beliefs = {name: CurvePosterior(evidence, name) for name in whole.labelers}
    budget = spec["budget"] or evidence.n_gold
    decisions = [_decision(validation, name, belief) for name, belief in beliefs.items()]
    settling = max(row["labels_to_settle"] or 0 for row in decisions)
    order = random_keys(whole.dataset.digest, "next batch")[whole.weak].argsort()
    measured = evidence.measured
    content = {
        "decision": [row | {"best_method": str(picked)} for row in decisions],
        "forecast": [
            {"labeler": name, **row}
            for name, belief in beliefs.items()
            for row in _forecast(belief, evidence.n_gold, budget)
        ],
        "classes": list(_class_verdicts(validation)),
        "methods": [
            candidate._asdict()
            | dict(zip(("low", "high"), measured.interval(candidate), strict=True))
            | {"cv_auc": measured.auc[candidate], "picked": candidate == picked}
            for candidate in validation.candidates
            if candidate in measured.auc
        ],
        "notes": [*_notes(validation, budget), *whole.dataset.notes],
        "batch": whole.dataset.image[whole.weak[order]][
            : spec["budget"] or settling or budget
        ].tolist(),
    }
    write_json(output, content)


def _decision(validation: CrossValidation, labeler: str, belief: CurvePosterior) -> Settings:
    evidence, today = validation.evidence(), belief.after(0)
    measured, accuracy = evidence.measured, validation.accuracy(labeler)
    own = Candidate(LABELER, labeler)
    low, high = measured.interval(own)
    return {
        "labeler": labeler,
        "n_gold": evidence.n_gold,
        **_verdict(today),
        "labeler_auc": measured.auc[own],
        "labeler_auc_low": low,
        "labeler_auc_high": high,
        **_aucs(today),
        "n_weak": evidence.n_weak,
        "labels_to_settle": belief.labels_to_settle(),
        "paper_rule": papers_rule(measured.auc.get(Candidate()), accuracy),
        "labeler_accuracy": accuracy,
        **_cross_validated(evidence, labeler),
        "remark": " ".join(_remarks(validation.case, labeler, today)),
    }


def _cross_validated(evidence: Evidence, labeler: str) -> Settings:
    heads = {"cv_student_auc": Candidate(), "cv_merged_auc": Candidate("merge", labeler)}
    return {name: evidence.measured.auc.get(head) for name, head in heads.items()}


def _verdict(outlook: Forecast) -> Settings:
    return {"verdict": verdict(outlook.p_helps), "p_helps": outlook.p_helps}


def _aucs(outlook: Forecast) -> Settings:
    drawn = {"student_auc": outlook.gold_only, "merged_auc": outlook.merged, "gain": outlook.gain}
    return {key: value for name, draws in drawn.items() for key, value in _spread(name, draws)}


def _spread(name: str, draws: np.ndarray) -> Iterator[tuple[str, float]]:
    values = [float(draws.mean()), *np.quantile(draws, INTERVAL).tolist()]
    return zip([name, f"{name}_low", f"{name}_high"], values, strict=True)


def _forecast(belief: CurvePosterior, n_gold: int, budget: int) -> Iterator[Settings]:
    for more in np.unique(np.linspace(0, budget, _FORECAST_STEPS + 1).round()).astype(int).tolist():
        outlook = belief.after(more)
        bought = outlook.gold_only - belief.after(0).gold_only
        row = {"more": more, "n_gold": n_gold + more, **_verdict(outlook), **_aucs(outlook)}
        yield row | dict(_spread("bought", bought))


def _class_verdicts(validation: CrossValidation) -> Iterator[Settings]:
    case = validation.case
    positives = case.dataset.targets[case.gold].sum(axis=0)
    fewest = np.minimum(positives, len(case.gold) - positives)
    for column in validation.classes if case.dataset.task != "binary" else ():
        for labeler in case.labelers if fewest[column] >= _FEWEST_FOR_A_CLASS else ():
            evidence = validation.evidence([column])
            row = {"labeler": labeler, "class": case.dataset.classes[column]}
            row |= _verdict(CurvePosterior(evidence, labeler).after(0)) | _cross_validated(
                evidence, labeler
            )
            own = evidence.measured.auc[Candidate(LABELER, labeler)]
            yield row | {"labeler_auc": own, "n_gold": int(positives[column])}


def _remarks(case: Case, name: str, today: Forecast) -> Iterator[str]:
    labeler = case.labelers[name]
    if not case.n_weak:
        yield "Every image has a gold label, so weak labels have nothing to add."
        return
    if max(today.gold_only.mean(), today.merged.mean()) < _NEAR_CHANCE:
        yield "Both students are near chance."
    if abs(today.gain.mean()) < NEGLIGIBLE_GAIN:
        yield f"The two are expected within {NEGLIGIBLE_GAIN} AUC, so the choice matters little."
    if warning := collapse_warning(*labeler.answers(case.gold), case.dataset, labeler.question):
        yield warning


def _notes(validation: CrossValidation, budget: int) -> Iterator[str]:
    case, evidence = validation.case, validation.evidence()
    classes = np.array(case.dataset.classes)
    folds = fold_count(case.dataset.targets[case.gold], case.groups[case.gold], FOLDS)
    if Candidate() not in evidence.measured.auc:
        yield (
            "No student can be cross-validated yet: that takes two gold images of a class, in "
            "different groups, and two without it. The verdict rests on the labeler's AUC and on "
            "usual learning curves."
        )
    elif folds < FOLDS:
        yield f"The gold images, or their groups, are enough for {folds} folds, not {FOLDS}."
    if case.dataset.task != "binary" and len(rare := np.delete(classes, validation.classes)):
        yield f"The AUCs leave out classes with too few gold labels to score: {listing(rare)}."
    if not all(labeler.question.exclusive for labeler in case.labelers.values()):
        absent = 1 - case.dataset.targets[case.gold].mean()
        yield (
            f"The paper's rule means little here: accuracy is by finding, and always saying no "
            f"would score {absent:.2f}."
        )
    if auc := told_apart(case):
        yield (
            f"The gold images look unlike the pool: their embeddings tell them apart with an AUC "
            f"of {auc:.2f}. The verdict may not carry over. Label a random batch, and decide again."
        )
    if 0 < case.n_weak < budget:
        yield f"The forecast goes past the {case.n_weak:,} unlabelled images, so it needs new ones."
    if evidence.n_gold + budget > FORECAST_REACH * evidence.n_gold:
        yield f"Forecasts past {FORECAST_REACH} times the gold labels at hand have not been tested."
