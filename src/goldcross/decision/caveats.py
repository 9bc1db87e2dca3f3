"""The sentences that tell the reader how far to trust a verdict."""

from collections.abc import Iterator

import numpy as np

from goldcross.base.errors import listing
from goldcross.core.folds import fold_count
from goldcross.core.gains import NEGLIGIBLE_GAIN
from goldcross.core.verdicts import FEWEST_OF_A_CLASS
from goldcross.decision.case import Candidate, Case
from goldcross.decision.estimator import FOLDS, CrossValidation
from goldcross.decision.posterior import FORECAST_REACH, Forecast
from goldcross.decision.shift import shift_auc

_NEAR_CHANCE = 0.6  # An AUC.


def labeler_remarks(case: Case, labeler: str, today: Forecast) -> Iterator[str]:
    """Caveats about one labeler's verdict, given its forecast for the gold labels at hand."""
    if not case.n_weak:
        yield "Every image has a gold label, so weak labels have nothing to add."
        return
    if today.too_few:
        yield (
            f"A verdict takes {FEWEST_OF_A_CLASS} gold images with a class and "
            f"{FEWEST_OF_A_CLASS} without it. With fewer, that probability is often misleading."
        )
    if max(today.gold_only.mean(), today.merged.mean()) < _NEAR_CHANCE:
        yield "Both students are near chance."
    if abs(today.gain.mean()) < NEGLIGIBLE_GAIN:
        yield f"The two are expected within {NEGLIGIBLE_GAIN} AUC, so the choice matters little."
    if warning := case.labelers[labeler].collapse_warning(case.gold):
        yield warning


def dataset_notes(validation: CrossValidation, budget: int) -> Iterator[str]:
    """Caveats about all of a data set's verdicts, and its forecast for `budget` more labels."""
    case, evidence = validation.case, validation.evidence()
    classes = np.array(case.dataset.classes)
    folds = fold_count(case.dataset.targets[case.scored], case.groups[case.scored], FOLDS)
    if Candidate() not in evidence.measured.auc:
        yield (
            "No student can be cross-validated yet: that takes two gold images of a class, in "
            "different groups, and two without it. The verdict rests on the labeler's AUC and on "
            "usual learning curves."
        )
    elif folds < FOLDS:
        yield f"The gold images, or their groups, are enough for {folds} folds, not {FOLDS}."
    if len(case.scored) < len(case.gold):
        yield (
            f"A model picked {len(case.gold) - len(case.scored):,} of the gold images, and those "
            f"are harder than average. So every score rests on the other {len(case.scored):,}."
        )
    if case.dataset.task != "binary" and len(rare := np.delete(classes, validation.classes)):
        yield f"The AUCs leave out classes with too few gold labels to score: {listing(rare)}."
    if not all(labeler.question.exclusive for labeler in case.labelers.values()):
        absent = 1 - case.dataset.targets[case.scored].mean()
        yield (
            f"The paper's rule means little here: accuracy is by finding, and always saying no "
            f"would score {absent:.2f}."
        )
    if auc := shift_auc(case):
        yield (
            f"The gold images look unlike the pool: their embeddings tell them apart with an AUC "
            f"of {auc:.2f}. The verdict may not carry over. Label a random batch, and decide again."
        )
    if 0 < case.n_weak < budget:
        yield f"The forecast goes past the {case.n_weak:,} unlabelled images, so it needs new ones."
    if evidence.n_gold + budget > FORECAST_REACH * evidence.n_gold:
        yield f"Forecasts past {FORECAST_REACH} times the gold labels at hand have not been tested."
