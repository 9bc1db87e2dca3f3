"""The verdict on weak labels: from the probability that they help, or by the paper's rule."""

SURE = 0.8  # The probability at which a verdict is decisive.
# A verdict takes this many gold images with a class, and as many without it. With fewer, even a
# high probability is little better than a guess.
FEWEST_OF_A_CLASS = 5
USE_WEAK, GOLD_ONLY, UNDECIDED = "use weak labels", "gold only", "undecided"


def verdict(p_helps: float) -> str:
    if p_helps >= SURE:
        return USE_WEAK
    return GOLD_ONLY if 1 - p_helps >= SURE else UNDECIDED


def papers_rule(gold_only_auc: float | None, accuracy: float) -> str:
    """Use weak labels if the gold-only student's AUC is below the labeler's accuracy.

    An AUC of None, for a student that cannot be scored yet, counts as chance.
    """
    return USE_WEAK if (0.5 if gold_only_auc is None else gold_only_auc) < accuracy else GOLD_ONLY
