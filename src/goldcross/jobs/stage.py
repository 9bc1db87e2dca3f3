"""What a stage's module builds on.

Every job imports its stage's module, and so does the planner. The planner may have no torch, and a
job has only its own environment's libraries. So a stage's module imports only light modules at its
top, and its `run` imports the library code that it calls.
"""

import shlex
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, cast

from goldcross.jobs.config import Config

if TYPE_CHECKING:
    from goldcross.base.hardware import Hardware
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Job:
    """What a running job knows beside its spec and its inputs."""

    key: str
    spec_json: str
    outputs: list[Path]  # In the order of its rule.
    named_outputs: Mapping[str, Path]
    config: Config
    threads: int = 1
    gpu_mb: int = 0  # The memory to claim on a GPU, or 0 if the job was given none.

    @property
    def output(self) -> Path:
        return self.outputs[0]

    def rerun_command(self) -> str:
        """The command that repeats this job. A bit-for-bit repeat needs the same thread count."""
        launcher = ["snakemake"] if Path("Snakefile").exists() else ["goldcross", "run"]
        usual, passing = Config(study=""), ("keep_results", "only", "checkpoint_minutes", "shards")
        settings = [
            f"{key}={value}"
            for key, value in vars(self.config).items()
            if value != getattr(usual, key) and key not in passing
        ]
        options = ["--cores", str(self.threads), "--config", *settings, "--force", str(self.output)]
        return shlex.join([*launcher, *options])

    def hardware(self) -> Hardware:
        from goldcross.base.hardware import claim_hardware

        return claim_hardware(self.threads, gpu_mb=self.gpu_mb, cuda=self.config.cuda)


@dataclass(frozen=True)
class Goal:
    """What a command such as `decide` asks for. Its last stage's module sets this as `GOAL`."""

    name: str  # Of the command, and of the rule that it targets.
    plan: Callable[[Planner], object]  # Adds the goal's jobs.
    title: str  # What to call the first output, where its path is printed.
    # The rule that lists the goal's files, if that is not the stage's own rule. Of its outputs,
    # the one named `answer` is printed.
    files_rule: str | None = None
    student_trial: str | None = None  # The kind of `try_student` job that its long jobs wait for.


def once[**Arguments, Result](
    plan: Callable[Concatenate[Planner, Arguments], Result],
) -> Callable[Concatenate[Planner, Arguments], Result]:
    """Run a planning function only once for the same arguments, however many jobs ask for it."""

    @wraps(plan)
    def remembered(planner: Planner, /, *args: Arguments.args, **named: Arguments.kwargs) -> Result:
        key = cast("Hashable", (plan, args, *named.items()))
        return planner.remember(key, lambda: plan(planner, *args, **named))

    return remembered
