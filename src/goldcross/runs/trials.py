"""Which short jobs try a goal's students and labelers, and which long jobs wait for them."""

from collections.abc import Iterable
from typing import Any

from goldcross.jobs.graph import Job, Output

Jobs = dict[str, dict[str, Job]]

# A labeler is fetched only after the data's check, so no download can wait for its trial.
_AFTER_LABELERS = ("pixels", "embed", "features", "learn", "train")
_AFTER_STUDENTS = ("download", "fetch_labeler", *_AFTER_LABELERS)
# For each goal: the rules whose inputs lead to all its labelers, and its kind of `try_student`.
# Planning tries a grid's students.
_GOALS = {
    "grid": (("train", "assess"), None),
    "decide": (("weigh",), "features"),
    "audit": (("judge",), "features"),
    "fit": (("choose",), "export"),
}


def trials_before(rule: str, goal: str, jobs: Jobs) -> list[Output]:
    last_rules, kind = _GOALS[goal]
    trials = []
    if rule in _AFTER_STUDENTS:
        keys = (key for key in jobs.get("try_student", ()) if key.partition("/")[0] == kind)
        trials += [Output(rule="try_student", key=key) for key in keys]
    if rule in _AFTER_LABELERS:
        # The job that embeds a labeler's prompts also tries it on images.
        needed = _needed_by(last_rules, jobs)
        trials += [Output(rule=own, key=key) for own, key in sorted(needed) if own == "prompts"]
    return trials


def _needed_by(rules: Iterable[str], jobs: Jobs) -> set[tuple[str, str]]:
    """The rule and key of each job of these rules, and of each job that leads to one."""
    needed = set()
    waiting: list[Any] = [
        Output(rule=rule, key=key) for rule in rules for key in jobs.get(rule, ())
    ]
    while waiting:
        source = waiting.pop()
        if isinstance(source, list):
            waiting += source
        elif isinstance(source, dict) and (source["rule"], source["key"]) not in needed:
            needed.add((source["rule"], source["key"]))
            waiting += jobs[source["rule"]][source["key"]]["inputs"].values()
    return needed
