"""Match embeddings that were computed elsewhere to a data set's images."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.errors import StudyError
from goldcross.base.files import checksum, write_arrays
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Input, Output
from goldcross.jobs.stage import Job
from goldcross.stages.labels import plan_labels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData
    from goldcross.study.encoders import EmbeddingFile


@dataclass(frozen=True)
class Spec:
    checksum: str  # Of the user's file.
    images: str | None  # The folder that the file's names are matched against.


def plan_given_embeddings(planner: Planner, data: StudyData, file: EmbeddingFile) -> Output:
    spec = Spec(file.checksum, str(data.image_folder) if data.image_folder else None)
    inputs: dict[str, Input] = {"labels": plan_labels(planner, data), "file": str(file.path)}
    return planner.add(f"{data.name}-#", spec, inputs, size=file.path.stat().st_size)


def run(job: Job, spec: Spec, *, labels: Path, file: Path) -> None:
    from goldcross.encoders.embedding_file import read_embedding_file

    if checksum(file) != spec.checksum:
        raise StudyError(f"{file}: has changed since this run began. Run again.")
    root = Path(spec.images) if spec.images else None
    write_arrays(job.output, vectors=read_embedding_file(file, Dataset.load(labels), root))
