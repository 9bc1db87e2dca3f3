"""Join a data set's images with their gold labels and groups, and split them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.errors import StudyError
from goldcross.base.files import read_json
from goldcross.base.fingerprints import fingerprint
from goldcross.base.records import optional, plain
from goldcross.data.settings import LabelSettings, Layout
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.download import plan_source
from goldcross.stages.images import plan_images
from goldcross.study.fingerprints import DataFingerprints

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1
_BYTES_PER_IMAGE = 400


@dataclass(frozen=True)
class Spec:
    settings: LabelSettings
    layout: Layout | None
    saved_split: str
    # For local data, fingerprints of the data set that planning saw, and of its notes.
    content: str | None
    notes: str | None
    # The data set's name in the answers file, and how many of its rows planning saw. An expert may
    # be adding more.
    answers: tuple[str, int] | None = optional(None)
    working_size: int | None = optional(None)


@once
def plan_labels(planner: Planner, data: StudyData) -> Output:
    spec = Spec(
        data.label_settings,
        data.layout,
        str(data.saved_split),
        content=data.dataset.fingerprint if data.dataset else None,
        notes=fingerprint(plain(data.dataset.notes)) if data.dataset else None,
        answers=(data.name, len(data.answers.rows)) if data.answers else None,
        working_size=data.working_size,
    )
    inputs = {
        "source": plan_source(planner, data),
        "images": plan_images(planner, data),
        "table": data.table,
        "more_tables": data.more_tables or None,
        "answers": str(data.answers.path) if data.answers else None,
    }
    return planner.add(f"{data.name}-#", spec, inputs, size=data.count * _BYTES_PER_IMAGE)


@once
def data_fingerprints(planner: Planner, data: StudyData) -> DataFingerprints:
    images, settings = plan_images(planner, data), data.label_settings
    origin = fingerprint(plain(images), plain(settings), planner.code["labels"])
    return DataFingerprints(data, origin)


def run(
    job: Job,
    spec: Spec,
    *,
    source: Path | list[Path],
    images: Path,
    table: Path | None = None,
    more_tables: list[Path] | None = None,
    answers: Path | None = None,
) -> None:
    from goldcross.data.answer_labels import GivenAnswers
    from goldcross.data.answers import AnswerFile
    from goldcross.data.intake import take_in
    from goldcross.data.sources import Source
    from goldcross.data.working_set import working_set

    files = Source(source, job.config.resources_folder, spec.layout)
    more = list(map(str, more_tables or ()))
    first = str(table) if table else None
    given = None
    if answers and spec.answers:
        given = GivenAnswers.of(answers, AnswerFile(answers).read(), *spec.answers)
    dataset = take_in(
        spec.settings, files, first, more, spec.saved_split, read_json(images), given
    ).dataset
    if spec.working_size:
        dataset = working_set(dataset, spec.working_size)
    if spec.content not in (None, dataset.fingerprint):
        raise StudyError(f"{table or files}: has changed since this run began. Run again.")
    dataset.save(job.output)
