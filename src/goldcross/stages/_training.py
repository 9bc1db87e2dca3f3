"""What the stages `train` and `fit_train` share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import map_array
from goldcross.base.fingerprints import fingerprint
from goldcross.base.process import no_collecting
from goldcross.data.dataset import Dataset
from goldcross.jobs.stage import Job
from goldcross.training.settings import Recipe

if TYPE_CHECKING:
    from goldcross.training.trainer import Trainer


def make_trainer(
    job: Job, recipe: Recipe, labels: Path, pixels: Path, checkpoint: Path, title: str
) -> Trainer:
    with no_collecting():
        from goldcross.training.checkpoints import Checkpoints
        from goldcross.training.trainer import FirstStageCache, Trainer

    # The trainer adds the images and labels of a first stage to these parts of the spec.
    spec = json.loads(job.spec_json)
    shared = ("recipe", "size", "pixels", "weights", "intensity_scales", "with_border", "code")
    context = fingerprint([spec.get(name) for name in shared])
    return Trainer(
        Dataset.load(labels),
        map_array(pixels),
        recipe,
        job.hardware(),
        Checkpoints(checkpoint, job.config.checkpoint_minutes),
        FirstStageCache(job.config.resources_folder / "stages", context),
        title,
    )
