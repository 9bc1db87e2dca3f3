"""`goldcross init`: look at a user's data, say what it holds, and draft its study file."""

import os
import re
import sys
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import jinja2
import numpy as np
import yaml

from goldcross.base.catalog import LABELERS, SMALLEST_SIDE
from goldcross.base.errors import StudyError
from goldcross.base.files import is_disk_full, write_text
from goldcross.data.intake import Intake, require_text_names, take_in
from goldcross.data.names import FLAGS, LABEL_NAMES, column_key, key
from goldcross.data.settings import ColumnNames
from goldcross.data.sources import Source
from goldcross.study.schema import DEFAULT_STUDENT, Data
from goldcross.study.variants import as_name

_LARGEST_SIDE = 224
_GRID_FROM_LABELS = 200  # The fewest gold labels for which the draft recommends a grid.
_OPTIONAL_KEYS = {"skip_missing", "uncertain", "keep_companions", "keep_split", "find_groups"}
# Messages suggest keys of the study file. `init` has none yet, so it suggests its options.
_AS_OPTIONS = {
    r"set `find_groups: false`( and `columns: \{group: \[\]\}`)?": "add `--no-groups`",
    r"`columns: \{(\w+): NAME\}`": r"`--\1-column NAME`",
    r"set `skip_missing: true`": "add `--skip-missing`",
    r"set `keep_companions: true`": "add `--keep-companions`",
    r"set `keep_split: false`": "add `--new-split`",
    r"set `task: multi-label`": "add `--multi-label`",
    r"`uncertain: ": "`--uncertain ",
    r"map each to its class in `classes`": "list them in `--classes`, and map them later",
    r"in `classes`": "in `--classes`",
    r"a `labels` table": "a `--labels` table",
}


@dataclass(frozen=True)
class InitOptions:
    """The options of `goldcross init`. Each sets a key of the data set in the study file."""

    columns: ColumnNames
    classes: list[str] | None
    multi_label: bool
    uncertain: str | None
    skip_missing: bool
    keep_companions: bool
    keep_split: bool
    find_groups: bool


def write_draft(
    images: Path, tables: list[Path], output: Path, options: InitOptions, resources: Path
) -> str:
    """Write a study file to `output`, and return a summary of the data for the terminal.

    `resources` is the folder in which the images' hashes and thumbnails are cached.
    """
    _check_paths(images, tables, output)
    data = _data_section(images, tables, options)
    try:
        intake = take_in(data.label_settings, Source(images, resources), data.labels, tables[1:])
    except StudyError as error:
        raise StudyError(with_options(str(error))) from error

    facts = _about_images(intake) | _about_labels(intake, data) | _about_groups(intake)
    facts |= {
        "name": as_name(images.resolve().name.partition(".")[0]),
        "images": os.path.relpath(images, output.parent),
        "tables": [os.path.relpath(table, output.parent) for table in tables],
        "options": data.model_dump(include=_OPTIONAL_KEYS, exclude_defaults=True),
        "data": intake.dataset,
        "notes": [
            with_options(note.text) for note in intake.dataset.notes if note.kind != "source"
        ],
        "licences": {name: model.licence for name, model in LABELERS.items()},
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
    templates.filters |= {"yaml": _as_yaml, "count": "{:,}".format}
    try:
        write_text(output, templates.get_template("study.yaml.txt").render(facts))
    except OSError as error:
        cure = " Free some disk, and run again." if is_disk_full(error) else ""
        raise StudyError(f"{output}: cannot be written ({error.strerror}).{cure}") from error
    return templates.get_template("found.txt").render(facts).rstrip()


def _data_section(images: Path, tables: list[Path], options: InitOptions) -> Data:
    """The data set as the options describe it, checked as that of a study file would be."""
    columns = options.columns
    if any(asdict(columns).values()) and not tables:
        raise StudyError("A column is part of a table, so give --labels too.")
    if not options.find_groups and columns.group is None:
        columns = replace(columns, group=[])  # Otherwise a column named `patient` would be used.
    return Data.model_validate(
        {
            "images": str(images),
            "labels": str(tables[0]) if tables else None,
            "columns": asdict(columns) if tables else None,
            "classes": options.classes or None,
            "task": "multi-label" if options.multi_label else None,
            **{name: getattr(options, name) for name in _OPTIONAL_KEYS},
        }
    )


def _about_images(intake: Intake) -> dict[str, object]:
    records = intake.survey.of(intake.dataset.image.tolist())
    areas = records["size"].prod(axis=1)
    side = SMALLEST_SIDE * round(np.median(np.sqrt(areas)) / SMALLEST_SIDE)
    return {
        "smallest": records["size"][areas.argmin()],
        "largest": records["size"][areas.argmax()],
        "size": int(np.clip(side, SMALLEST_SIDE, _LARGEST_SIDE)),
        "colour": records["has_colour"].mean() > 0.5,
        "left_out": sorted(intake.annotations.left_out),
    }


def _about_labels(intake: Intake, data: Data) -> dict[str, object]:
    dataset, annotations = intake.dataset, intake.annotations
    names = {name: name for name in dataset.classes}
    # For YES and NO under `Nodule`, name the classes `no Nodule` and `Nodule`.
    header, *others = annotations.columns.get("label") or [""]
    flags = [FLAGS.get(key(name)) for name in names]
    if header and not others and column_key(header) not in LABEL_NAMES and flags == [False, True]:
        names = dict(zip(names, [f"no {header}", header], strict=True))
    unused = {"group"} if data.keep_split else {"group", "split"}
    columns = {
        role: headers
        for role, headers in annotations.columns.items()
        if headers and role not in unused
    }
    # A study that names group columns gets no other groups. So the draft names them only if all
    # the groups come from columns of the first table.
    groups = annotations.columns["group"]
    if data.columns.group is not None:
        columns["group"] = data.columns.group
    elif (
        groups
        and len(groups) == len(annotations.group_origins)
        and set(groups) <= set(annotations.headers)
    ):
        columns["group"] = groups
    pooled = dataset.pooled(keep_test=False)
    given = Counter(
        split for image in dataset.image.tolist() if (split := annotations.splits.get(image))
    )
    return {
        "columns": {
            role: headers[0] if len(headers) == 1 else headers for role, headers in columns.items()
        },
        "classes": dataset.classes if list(names.values()) == dataset.classes else names,
        "counts": dict(zip(names.values(), dataset.targets.sum(axis=0).tolist(), strict=True)),
        "prompts": {name: " ".join(name.replace("_", " ").split()) for name in names.values()},
        "codes": [name for name in names.values() if not re.search(r"[^\W\d]{4}", name)],
        "n_gold": len(pooled.labelled_in("train")),
        "n_test": len(pooled.labelled_in("test")),
        "given_split": {
            split: given[split] for split in ("train", "validation", "test") if given[split]
        },
    }


def _about_groups(intake: Intake) -> dict[str, object]:
    members = defaultdict(list)
    for image, group in zip(
        intake.dataset.image.tolist(), intake.dataset.group.tolist(), strict=True
    ):
        if intake.annotations.groups.get(image):
            members[group].append(image)
    largest = max(members.values(), key=len, default=[])
    return {
        "groups": len(members),
        "group_origins": intake.annotations.group_origins,
        "largest_group": sorted(largest),
    }


def with_options(message: str) -> str:
    """Replace the study file's keys in a message by the matching options of `init`."""
    for setting, option in _AS_OPTIONS.items():
        message = re.sub(setting, option, message)
    return message


def _check_paths(images: Path, tables: list[Path], output: Path) -> None:
    require_text_names("The paths", [str(path.resolve()) for path in (images, *tables, output)])
    if os.path.lexists(output):
        raise StudyError(f"{output}: exists already, and is kept. Give another with --output.")
    if output.suffix not in (".yaml", ".yml") or re.search("[{}]", output.name):
        raise StudyError(
            f"{output}: a study file's name ends in .yaml, and has no braces. Give another with "
            "--output."
        )
    for path in (images, *tables, output.parent):
        if not path.exists():
            raise StudyError(f"{path}: does not exist. Check the path.")
    if Path.cwd().resolve().is_relative_to(images.resolve()):
        raise StudyError(
            f"{images}: results would be written among the images. Run this from a folder "
            "outside it."
        )


def _as_yaml(value: object) -> str:
    """The value as one line of YAML, with quotes where it needs them."""
    dump = partial(yaml.safe_dump, default_flow_style=True, width=sys.maxsize, sort_keys=False)
    listed: str = dump([value], allow_unicode=True)
    if "\n" in listed.strip():
        listed = dump([value], default_style='"')
    return listed.strip()[1:-1]
