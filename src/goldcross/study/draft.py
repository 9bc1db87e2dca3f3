"""`goldcross init`: look at a user's data, say what it holds, and draft its study file."""

import os
import re
import sys
from itertools import islice
from pathlib import Path

import jinja2
import numpy as np
import yaml
from PIL import Image

from goldcross.catalog import LABELERS, LICENCES, SMALLEST_SIDE
from goldcross.data.decode import decode_images
from goldcross.data.intake import MOST_IMAGES_CHECKED, take_in
from goldcross.data.sources import Source
from goldcross.errors import StudyError
from goldcross.files import Settings
from goldcross.jobs import progress
from goldcross.study.plan import DEFAULTS
from goldcross.study.schema import DEFAULT_STUDENT, Data
from goldcross.study.variants import as_name

_LARGEST_SIDE = 224
_GRID_FROM_LABELS = 200
# There is no study file yet, so a cure is an option of the command.
_AS_OPTIONS = {
    r"`columns: \{(\w+): NAME\}`": r"`--\1-column NAME`",
    r"set `skip_missing: true`": "add `--skip-missing`",
    r"set `task: multi-label`": "add `--multi-label`",
    r"a `labels` table": "a `--labels` table",
}


def write_draft(images: Path, labels: Path | None, output: Path, stated: Settings) -> str:
    """`stated` holds keys of the data set. Return what was found."""
    _check_paths(images, labels, output)
    if "columns" in stated and not labels:
        raise StudyError("A column is part of a table, so give --labels too.")
    data = Data(images=str(images), labels=str(labels) if labels else None, **stated)
    source = Source(images, str(DEFAULTS["resources"]))
    try:
        read = take_in(data.label_settings, source, labels, [], None)
    except StudyError as error:
        message = str(error)
        for setting, option in _AS_OPTIONS.items():
            message = re.sub(setting, option, message)
        raise StudyError(message) from error
    looked_at = dict(
        islice(sorted(read.index.items(), key=lambda item: item[1]), MOST_IMAGES_CHECKED)
    )
    pictures = decode_images(source, looked_at, _measure, workers=os.cpu_count() or 1)
    shapes = np.array([shape for _, shape in progress(pictures, len(looked_at), "Reading, image")])
    side = np.median(np.sqrt(shapes[:, 0] * shapes[:, 1]))

    dataset = read.dataset
    gold = dataset.pooled(keep_test=False).labelled_in("train")
    facts = {
        "name": as_name(images.resolve().name.partition(".")[0]),
        "images": os.path.relpath(images, output.parent),
        "labels": labels and os.path.relpath(labels, output.parent),
        "columns": {
            role: names[0] if len(names) == 1 else names
            for role, names in read.said.columns.items()
            # Naming a group column would turn off the DICOM files' own patients.
            if names and (role != "group" or data.columns.group or not read.said.dicom_groups)
        },
        "skip_missing": data.skip_missing,
        "data": dataset,
        "counts": dict(zip(dataset.classes, dataset.targets.sum(axis=0).tolist(), strict=True)),
        "n_gold": len(gold),
        "n_test": int(dataset.labelled.sum()) - len(gold),
        "groups": len(
            {
                g
                for image, g in zip(dataset.image, dataset.group, strict=True)
                if read.said.groups.get(image)
            }
        ),
        "smallest": shapes[shapes[:, :2].prod(axis=1).argmin()],
        "largest": shapes[shapes[:, :2].prod(axis=1).argmax()],
        "size": int(
            np.clip(SMALLEST_SIDE * round(side / SMALLEST_SIDE), SMALLEST_SIDE, _LARGEST_SIDE)
        ),
        "colour": shapes[:, 2].mean() > 0.5,
        "prompts": {name: " ".join(name.replace("_", " ").split()) for name in dataset.classes},
        "codes": [name for name in dataset.classes if not re.search(r"[^\W\d]{4}", name)],
        "licences": {name: LICENCES[repo] for name, repo in LABELERS.items()},
        "student": DEFAULT_STUDENT,
        "grid_from": _GRID_FROM_LABELS,
        "output": output,
    }
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["yaml"] = _as_yaml
    text = templates.get_template("study.yaml.txt").render(facts)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise StudyError(f"{output}: cannot be written ({error.strerror}).") from error
    return templates.get_template("found.txt").render(facts).rstrip()


def _check_paths(images: Path, labels: Path | None, output: Path) -> None:
    if os.path.lexists(output):
        raise StudyError(f"{output}: exists already, and is kept. Give another with --output.")
    if output.suffix not in (".yaml", ".yml"):
        raise StudyError(
            f"{output}: a study file's name ends in .yaml. Give another with --output."
        )
    for path in filter(None, (images, labels)):
        if not path.exists():
            raise StudyError(f"{path}: does not exist. Check the path.")
    if Path.cwd().resolve().is_relative_to(images.resolve()):
        raise StudyError(
            f"{images}: results would be written among the images. Run this from a folder "
            "outside it."
        )


def _measure(picture: Image.Image) -> tuple[int, int, bool]:
    """Its width, its height, and whether it has colour."""
    small = np.asarray(picture.resize((16, 16), Image.Resampling.NEAREST))
    return *picture.size, bool(np.ptp(small, axis=2).mean() > 4)


def _as_yaml(value: object) -> str:
    """On one line, quoted where YAML needs it."""
    listed = yaml.safe_dump([value], default_flow_style=True, width=sys.maxsize, allow_unicode=True)
    if "\n" in listed.strip():
        listed = yaml.safe_dump(
            [value], default_flow_style=True, width=sys.maxsize, default_style='"'
        )
    return listed.strip()[1:-1]
