"""A planned study, as a run holds it and as its remote jobs read it."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import RUN_VARIABLE, Settings, read_json, write_json
from goldcross.jobs.graph import Job
from goldcross.jobs.resources import Machine
from goldcross.study.selection import FINISHED
from goldcross.study.variants import results_folder

_FROZEN = "work/plan.json"


@dataclass(frozen=True)
class Plan:
    results: str
    jobs: dict[str, dict[str, Job]]
    only: str | None = None
    saved: dict[str, Settings] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)  # As it is, whatever `keep_results` says.
    machine: Machine | None = None  # Known once frozen.
    # Why a goal cannot be reached. Few labels rule out a grid, and are no reason not to decide.
    refusals: dict[str, str] = field(default_factory=dict)

    def require(self, goal: str) -> None:
        if goal in self.refusals:
            raise StudyError(self.refusals[goal])

    @property
    def reports(self) -> str:
        """A report on some of the cells never replaces the whole one."""
        folder = "partial" if self.report_only else "selection"
        return f"{self.results}/{folder}" if self.only else self.results

    @property
    def report_only(self) -> bool:
        return self.only == FINISHED

    def metrics_file(self, key: str) -> Path:
        return Path(self.results, "cells", key, "metrics.json")

    def scout_file(self, key: str) -> Path:
        return Path(self.results, "work", "scouting", f"{key}.npz")

    def freeze(self, machine: Machine | None = None) -> None:
        """Save what later runs must remember, and the jobs."""
        for path, content in self.saved.items():
            write_json(path, content)
        frozen = {"jobs": self.jobs, "only": self.only, "machine": machine and asdict(machine)}
        write_json(Path(self.results, _FROZEN), frozen | {"run": os.environ.get(RUN_VARIABLE)})

    @classmethod
    def frozen(cls, config: Settings) -> "Plan":
        """For remote jobs, which parse the workflow again and must scan nothing."""
        results = results_folder(config)
        frozen = read_json(results / _FROZEN)
        if os.environ.get(RUN_VARIABLE) not in (None, frozen["run"]):
            raise StudyError(
                f"{results / _FROZEN} is an earlier run's. Leave out --no-hooks, and in an "
                "`onstart` of your own, call the module's start()."
            )
        machine = frozen["machine"] and Machine(**frozen["machine"])
        return cls(str(results), frozen["jobs"], frozen["only"], machine=machine)
