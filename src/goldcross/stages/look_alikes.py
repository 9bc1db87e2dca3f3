"""Search the embeddings for near-twins, such as images of one patient that no group joins."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import read_arrays
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages.labels import plan_labels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1


@dataclass(frozen=True)
class Spec:
    dataset: str
    keep_test: bool
    # A grid's split is drawn before there are embeddings. So its job only checks that split, and
    # saves the twins beside this file for the next run. Other jobs join the twins into groups.
    saved_split: str | None


def plan_look_alikes(planner: Planner, data: StudyData, vectors: Output, *, grid: bool) -> Output:
    spec = Spec(data.name, bool(data.entry.split.test), str(data.saved_split) if grid else None)
    inputs = {"labels": plan_labels(planner, data), "vectors": vectors}
    return planner.add(f"{data.name}-#", spec, inputs)


def run(job: Job, spec: Spec, *, labels: Path, vectors: Path) -> None:
    from goldcross.data import look_alikes

    dataset, embeddings = Dataset.load(labels), read_arrays(vectors)["vectors"]
    if spec.saved_split:
        saved = look_alikes.saved_file(spec.saved_split)
        look_alikes.check_split_for_look_alikes(dataset, embeddings, spec.dataset, saved)
    else:
        dataset = look_alikes.with_look_alike_groups(
            dataset, embeddings, spec.dataset, keep_test=spec.keep_test
        )
    dataset.save(job.output)
