"""Write the answer of `decide`: its page, its tables, and the next batch to label."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import read_json
from goldcross.jobs.answers import new_answer, results_of
from goldcross.jobs.stage import Goal, Job
from goldcross.report.specs import DecisionContext
from goldcross.stages._datasets import load_datasets, plan_all_labels
from goldcross.stages.decide_estimate import plan_decide_estimate
from goldcross.stages.gallery import plan_gallery
from goldcross.stages.head import plan_head
from goldcross.stages.try_student import FEATURES

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    study: str
    study_folder: str
    datasets: list[str]
    contexts: dict[str, DecisionContext]
    budget: int | None


def plan_decide_page(planner: Planner) -> None:
    names, student_for = list(planner.datasets), planner.study.student_for
    contexts = {
        name: DecisionContext(student_for(name), data.group_columns, data.entry.more_labels)
        for name, data in planner.datasets.items()
    }
    study_folder = os.path.relpath(planner.file.path.parent)
    spec = Spec(planner.results.name, study_folder, names, contexts, planner.config.budget)
    estimates = [plan_decide_estimate(planner, data) for data in planner.datasets.values()]
    heads = [plan_head(planner, data) for data in planner.datasets.values()]
    labels = plan_all_labels(planner, names)
    planner.add("", spec, {"estimates": estimates, "heads": heads, "labels": labels})
    plan_gallery(planner, names)


GOAL = Goal("decide", plan_decide_page, "Page", files_rule="decision_files", student_trial=FEATURES)


def run(
    job: Job, spec: Spec, *, estimates: list[Path], heads: list[Path], labels: list[Path]
) -> None:
    from goldcross.decision.advice import Advice
    from goldcross.decision.head import with_budget
    from goldcross.model.head_result import HeadResult
    from goldcross.report.decision import write_decision

    advice = {
        name: Advice(**read_json(path)) for name, path in zip(spec.datasets, estimates, strict=True)
    }
    models = {
        name: with_budget(HeadResult.load(path), spec.budget)
        for name, path in zip(spec.datasets, heads, strict=True)
    }
    datasets, results = load_datasets(spec.datasets, labels), results_of(job.output)
    with new_answer(job.output, job.spec_json) as folder:
        write_decision(
            spec.study, spec.study_folder, advice, models, spec.contexts, datasets, folder, results
        )
