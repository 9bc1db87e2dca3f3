"""A planned study, as a run holds it and as its jobs on a cluster read it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from goldcross.base.errors import StudyError
from goldcross.base.files import RUN_VARIABLE, intact, write_json, write_text
from goldcross.jobs.config import Config
from goldcross.jobs.graph import Jobs, PlannedJob
from goldcross.jobs.machine import Machine
from goldcross.study.datasets import StudyData
from goldcross.study.file import StudyFile
from goldcross.study.selection import FINISHED
from goldcross.study.variants import Variant, results_folder

GRID = "grid"  # The goal of `goldcross run`: a study's experiments, and their report.
PREPARE = "prepare"  # The goal of `goldcross prepare`: all that the study needs from the network.
PICKING = "picking"  # The goal of `goldcross label` and `goldcross next`.
CELL_STAGES = ("train", "frozen")
_SAVED_PLAN = "work/plan.json"


@dataclass(frozen=True)
class _SavedPlan:
    run: str | None
    jobs: Jobs
    only: str | None
    machine: Machine | None


@dataclass(frozen=True)
class Plan:
    results: Path
    jobs: Jobs
    only: str | None = None
    machine: Machine | None = None  # Only a plan that was loaded has one.
    # JSON files that a run writes as it starts, and that later runs read. A dry run writes none.
    state_files: dict[Path, object] = field(default_factory=dict)
    code_hashes: dict[str, str] = field(default_factory=dict)
    sources: str = ""  # The `source_fingerprint` that those hashes belong to.
    # For each goal that cannot be reached, the reason. Too few labels for a grid, for example,
    # are no reason not to decide.
    refusals: dict[str, str] = field(default_factory=dict)
    datasets: dict[str, StudyData] = field(default_factory=dict)  # A plan that was loaded has none.
    study_file: StudyFile | None = None

    def require(self, goal: str) -> None:
        if goal in self.refusals:
            raise StudyError(self.refusals[goal])

    @contextmanager
    def keeping_refusal(self, goal: str) -> Iterator[None]:
        """Keep an error in planning this goal until `require` asks for the goal."""
        try:
            yield
        except StudyError as error:
            self.refusals[goal] = str(error)

    @property
    def cells(self) -> dict[str, PlannedJob]:
        """The job of each cell, by the cell's folder."""
        return {key: job for stage in CELL_STAGES for key, job in self.jobs.get(stage, {}).items()}

    @property
    def reports(self) -> Path:
        """The folder of the report. A report on some of the cells never replaces the whole one."""
        folder = "partial" if self.report_only else "selection"
        return self.results / folder if self.only else self.results

    @property
    def report_only(self) -> bool:
        return self.only == FINISHED

    def metrics_file(self, key: str) -> Path:
        return self.results / "cells" / key / "metrics.json"

    def search_start_file(self, key: str) -> Path:
        return self.results / "work" / "search_start" / f"{key}.npz"

    def pick_pool_folder(self, dataset: str) -> Path:
        self.require(PICKING)
        (key,) = (own for own in self.jobs["pick_pool"] if own.rpartition("-")[0] == dataset)
        return self.results / "work" / "pick_pool" / key

    def save(self, machine: Machine | None = None) -> None:
        for path, content in self.state_files.items():
            write_json(path, content)
        saved = _SavedPlan(os.environ.get(RUN_VARIABLE), self.jobs, self.only, machine)
        write_text(self.results / _SAVED_PLAN, TypeAdapter(_SavedPlan).dump_json(saved).decode())

    @classmethod
    def load(cls, results: Path) -> Plan:
        """A job on a cluster parses the workflow again. It loads this, and so reads no images."""
        with intact(path := results / _SAVED_PLAN):
            saved = TypeAdapter(_SavedPlan).validate_json(path.read_bytes())
        if os.environ.get(RUN_VARIABLE) not in (None, saved.run):
            raise StudyError(
                f"{path} is an earlier run's. Leave out --no-hooks, and in an `onstart` of your "
                "own, call the module's start()."
            )
        return cls(results, saved.jobs, saved.only, saved.machine)


def variant_of(config: Config) -> Variant:
    return Variant(config.labeler, config.shrink, config.source)


def results_of_study(config: Config) -> Path:
    return results_folder(config.study, variant_of(config))
