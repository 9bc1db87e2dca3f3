"""Decode a few of a data set's images in full, on which the export of the head is checked."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import write_arrays
from goldcross.data.dataset import Dataset
from goldcross.data.depth import Scales
from goldcross.data.settings import Layout
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages.download import plan_source
from goldcross.stages.labels import data_fingerprints, plan_labels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


_EXAMPLES = 4


@dataclass(frozen=True)
class Spec:
    pictures: str  # A fingerprint of the image files.
    layout: Layout | None
    intensity_scales: Scales | None


def plan_fit_examples(planner: Planner, data: StudyData) -> Output:
    spec = Spec(data_fingerprints(planner, data).pictures, data.layout, data.intensity_scales)
    inputs = {"source": plan_source(planner, data), "labels": plan_labels(planner, data)}
    return planner.add(f"{data.name}-#", spec, inputs, by_content=True)


def run(job: Job, spec: Spec, *, source: Path | list[Path], labels: Path) -> None:
    """Write each picture under the number of its row. See `Dataset.row`."""
    from goldcross.data.decode import decode_rows
    from goldcross.data.sources import Source

    files, dataset = Source(source, job.config.resources_folder, spec.layout), Dataset.load(labels)
    rows = np.unique(dataset.row)[:_EXAMPLES]
    decoded = decode_rows(files, dataset, np.asarray, workers=1, rows=rows)
    write_arrays(job.output, **{str(row): picture for row, picture in decoded})
