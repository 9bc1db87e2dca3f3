"""The jobs of a study: what decides each job's output, and where its inputs come from."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from goldcross.base.fingerprints import canonical, fingerprint
from goldcross.base.records import plain
from goldcross.jobs.demand import Demand


@dataclass(frozen=True)
class Output:
    """The output of one job. Only the rules know its path."""

    rule: str
    key: str


# An input is another job's output, the path of one of the user's files, or a list of either.
type Input = Output | str | list[Output] | list[str]


@dataclass
class PlannedJob:
    spec: str  # The stage's `Spec` as JSON, with the identity of the stage's code.
    inputs: dict[str, Input]
    size: int = 0  # About how many bytes it writes, or 0 where that is little or unknown.
    demand: Demand | None = None  # Only jobs that run a network have one.
    experiments: list[str] = field(default_factory=list)  # Only cells have any.

    def upstream(self) -> Iterator[Output]:
        """The outputs of other jobs that this one reads or waits for."""
        for source in self.inputs.values():
            items = source if isinstance(source, list) else [source]
            yield from (item for item in items if isinstance(item, Output))


type Jobs = dict[str, dict[str, PlannedJob]]  # By stage, and then by key.


def stage_of(spec: object) -> str:
    """A stage has the name of the module that defines its `Spec`."""
    return type(spec).__module__.rpartition(".")[2]


class Graph:
    def __init__(self, jobs: Jobs, code: Mapping[str, str]) -> None:
        self.code = code  # The identity of each stage's and each method's code.
        self.jobs = jobs

    def __getitem__(self, output: Output) -> PlannedJob:
        return self.jobs[output.rule][output.key]

    def add(
        self,
        key: str,
        spec: object,
        inputs: Mapping[str, Input | None] | None = None,
        *,
        by_content: bool = False,
        size: int = 0,
        demand: Demand | None = None,
    ) -> Output:
        """Add a job of the stage that `spec` belongs to, unless the same job is there already.

        `key` names the job among those of its stage, and is empty if the stage has only one. A `#`
        in it becomes the job's fingerprint, so that a changed job writes a new file.

        `inputs` are passed to the stage's `run` under their names. A job is redone whenever one of
        the jobs that make them changes. With `by_content`, it is redone only when its own spec
        changes, so the spec must hold fingerprints of the parts of the inputs that it reads.
        """
        stage = stage_of(spec)
        given = {name: source for name, source in (inputs or {}).items() if source is not None}
        job = PlannedJob("", given, size, demand)
        settings = plain(spec) | {"code": self.code.get(stage)}
        if not by_content and (upstream := [own.key for own in job.upstream()]):
            settings["inputs"] = fingerprint(upstream)
        job.spec = canonical(settings)
        key = key.replace("#", fingerprint(job.spec))
        self.jobs.setdefault(stage, {}).setdefault(key, job)
        return Output(stage, key)

    def wait_for(self, output: Output, **earlier: Input) -> None:
        """Make a job start after others whose outputs it does not read."""
        self[output].inputs.update(earlier)

    def fingerprint_without_notes(self, output: Output) -> str:
        """A fingerprint of a job that stays the same when a data set's notes are reworded.

        The notes travel in the labels file, so they change the key of each job that reads it. That
        is cheap, except for training, which therefore depends on this fingerprint instead.
        """
        job = self[output]
        settings = json.loads(job.spec)
        settings.pop("notes", None)
        upstream = job.upstream() if settings.pop("inputs", None) else ()
        return fingerprint(settings, [self.fingerprint_without_notes(own) for own in upstream])
