"""Take a student's frozen features of each image, for linear heads."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import map_array, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.process import no_collecting
from goldcross.base.records import optional
from goldcross.encoders.cache import VectorCache
from goldcross.jobs.demand import features_demand
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.embed import plan_embeddings
from goldcross.stages.fetch_student import plan_student_weights
from goldcross.stages.pixels import plan_pixels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData
    from goldcross.study.labelers import StudyLabeler


VERSION = 1
# Pretrained networks downsample by 32, so below this side their last layers see almost nothing.
_SMALLEST_SIDE = 96
_BYTES_PER_IMAGE = 2 * 4 * 2048  # Once in a shard, and once in the output.


@dataclass(frozen=True)
class Spec:
    student: str
    side: int
    pixels: Output
    weights: Output | None
    with_border: bool = optional(False)  # See `runs.migration`.
    # These two degrade the images, for a graded labeler.
    resolution: int | None = optional(None)
    grey: bool = optional(False)


def features_side(size: int, student: str) -> int:
    return size if student.endswith(".untrained") else max(size, _SMALLEST_SIDE)


@once
def plan_features(
    planner: Planner,
    data: StudyData,
    student: str,
    resolution: int | None = None,
    *,
    grey: bool = False,
) -> Output:
    pixels, weights = plan_pixels(planner, data), plan_student_weights(planner, student)
    side = features_side(data.entry.size, student)
    return planner.add(
        "#",
        Spec(
            student, side, pixels, weights, student in planner.outdated_students, resolution, grey
        ),
        {"pixels": pixels, "weights": weights},
        by_content=True,
        size=data.count * _BYTES_PER_IMAGE,
        demand=features_demand(student, side, data.count),
    )


def plan_labeler_vectors(planner: Planner, labeler: StudyLabeler, student: str) -> Output:
    """The labeler's embeddings. A score file has none, so the student's features stand in."""
    return plan_embeddings(planner, labeler) or plan_features(planner, labeler.data, student)


def run(job: Job, spec: Spec, *, pixels: Path, weights: Path | None = None) -> None:
    from goldcross.data.index import digest

    images = map_array(pixels)

    def embed(rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        with no_collecting():
            from goldcross.encoders.features import student_features

        return student_features(
            spec.student,
            weights,
            images,
            rows,
            spec.side,
            job.hardware(),
            resolution=spec.resolution,
            grey=spec.grey,
        )

    # The cache knows an image by its pixels, so it also serves any other set that has the image.
    cache = VectorCache(
        job.output.with_name(fingerprint(json.loads(job.spec_json) | {"pixels": 0}))
    )
    digests = np.array([digest(image) for image in images], np.uint64)
    cache.fill(digests, embed, job.config.checkpoint_minutes)
    write_arrays(job.output, vectors=cache.read(digests))
