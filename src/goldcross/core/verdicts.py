"""From a probability to a verdict, and the paper's rule beside it."""

SURE = 0.8
USE_WEAK, UNDECIDED = "use weak labels", "undecided"


def verdict(p_helps: float) -> str:
    return USE_WEAK if p_helps >= SURE else GOLD_ONLY if 1 - p_helps >= SURE else UNDECIDED


def papers_rule(gold_only_auc: float | None, accuracy: float) -> str:
    """A student that cannot be scored yet counts as being at chance."""
    return USE_WEAK if (0.5 if gold_only_auc is None else gold_only_auc) < accuracy else GOLD_ONLY


GOLD_ONLY = "gold only"
