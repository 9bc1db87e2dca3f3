"""A study with few or no labels, for the tests of `label`, `next` and `add`."""

import re
from pathlib import Path

import numpy as np
from helpers import STUDENT, picture, plan_study, save_picture, write_embeddings

from goldcross.data.answer_words import Special
from goldcross.decision.head import HeadInputs
from goldcross.loop.study import OpenStudy, Pick

CLASSES = ["benign", "malignant"]
STUDY = f"""\
datasets:
  spots:
    images: photos
    classes: [benign, malignant]
    size: 16
    encoders: [{{embeddings: colours.npz}}]
    labelers: {{vendor: {{scores: scores.csv}}}}
decision: {{student: {STUDENT}}}
"""


def write_loop_study(folder, count=120):
    """Images with odd numbers are malignant, and brighter."""
    rng, scores = np.random.default_rng(0), ["image,malignant"]
    for number in range(count):
        save_picture(folder / f"photos/secret{number:03}.png", picture(rng, 8 * (number % 2)))
        scores.append(f"secret{number:03},{number % 2 + rng.normal():.3f}")
    (folder / "scores.csv").write_text("\n".join(scores) + "\n")
    write_embeddings(folder)
    (folder / "study.yaml").write_text(STUDY)


def truth(image):
    return CLASSES[int(re.search(r"\d+", image)[0]) % 2]


def opened(path="study.yaml"):
    return OpenStudy(plan_study(path, all_goals=True, check_students=False), None)


def inputs_of(study):
    """What the stage `pick_pool` would give, without the workflow."""
    arrays = np.load("colours.npz")
    by_name = dict(zip(arrays["image"], arrays["embedding"], strict=True))
    embeddings = np.array([by_name[Path(image).name] for image in study.dataset.image])
    return HeadInputs(study.dataset, [], embeddings, [3])


def give(study, image, said, who="Ann", picked="random"):
    said = Special(said) if said in ("unsure", "undo") else frozenset(said.split())
    with study.answers.locked():
        study.answers.append([study.new_row(Pick(image, picked), said, who)])


def labels_of(dataset):
    classes = np.array(dataset.classes)
    return {
        str(dataset.image[row]): " ".join(classes[dataset.targets[row]])
        for row in np.flatnonzero(dataset.labelled)
    }
