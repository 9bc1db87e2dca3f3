"""The jobs of a study: for each, all that decides its output, and where its inputs come from."""

from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from goldcross.base.files import Settings
from goldcross.base.fingerprints import canonical, fingerprint
from goldcross.jobs.resources import Demand


class Output(TypedDict):
    """The output of one job. The rules alone know its path."""

    rule: str
    key: str


class Job(TypedDict):
    spec: str
    inputs: dict[str, Any]  # Each is an Output, the path of a user's file, or a list of Outputs.
    bytes: int  # About how much it writes, or 0 where that is little or unknown.
    experiments: NotRequired[list[str]]  # Of a cell.
    demand: NotRequired[Demand]  # Of a cell or an embedding.


@dataclass
class Graph:
    code: dict[str, str]
    jobs: dict[str, dict[str, Job]] = field(default_factory=dict)
    saved: dict[str, Settings] = field(default_factory=dict)  # JSON files that a run keeps.

    def add(self, rule: str, key: str, settings: Settings, **inputs: Any) -> Output:
        """Add a job. A `#` in its key becomes its fingerprint, so its output cannot be stale."""
        spec = canonical(settings | {"code": self.code.get(rule)})
        key = key.replace("#", fingerprint(spec))
        given = {name: source for name, source in inputs.items() if source is not None}
        job = Job(spec=spec, inputs=given, bytes=0)
        self.jobs.setdefault(rule, {}).setdefault(key, job)
        return Output(rule=rule, key=key)

    def expect(self, output: Output, size: int, demand: Demand | None = None) -> None:
        job = self.jobs[output["rule"]][output["key"]]
        job["bytes"] = size
        if demand:
            job["demand"] = demand

    def fingerprint(self) -> str:
        specs = {
            rule: {key: job["spec"] for key, job in jobs.items()}
            for rule, jobs in self.jobs.items()
        }
        return fingerprint(specs)
