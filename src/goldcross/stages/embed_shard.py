"""Embed a share of a large pool, so that several cards or nodes can work on it at once."""

from dataclasses import dataclass
from pathlib import Path

from goldcross.base.files import write_text
from goldcross.jobs.stage import Job
from goldcross.stages import embed


@dataclass(frozen=True)
class Spec:
    """The rule makes this itself, since the number of shards depends on the machine."""

    whole: embed.Spec
    number: int  # From 1.
    count: int


def run(job: Job, spec: Spec, *, source: Path | list[Path], labels: Path, weights: Path) -> None:
    share = slice(spec.number - 1, None, spec.count)
    embed.fill_cache(job, spec.whole, source, labels, weights, share)
    write_text(job.output, "")
