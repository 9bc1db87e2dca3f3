"""The `goldcross` command, which starts Snakemake on the workflow that the package carries."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from goldcross.base.errors import StudyError
from goldcross.base.places import workflow_folder

if TYPE_CHECKING:
    from goldcross.runs.plan import Plan

_SNAKEMAKE = (sys.executable, "-m", "snakemake")

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
command = app.command(context_settings={"ignore_unknown_options": True})

Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[STUDY] [SNAKEMAKE'S OPTIONS]",
        help="A study file or a built-in study (default: quickstart), then options such as -n.",
        show_default=False,
    ),
]


@app.callback()
def main() -> None:
    """Find the gold count above which free, weak labels stop helping."""


@app.command()
def init(
    images: Annotated[Path, typer.Argument(help="A folder, an archive or a file of arrays.")],
    labels: Annotated[
        list[Path] | None,
        typer.Option(help="A table, or an export of Label Studio, CVAT or Roboflow. Repeatable."),
    ] = None,
    output: Annotated[Path, typer.Option(help="The study file to write.")] = Path("study.yaml"),
    classes: Annotated[str | None, typer.Option(help="All the classes, as in a,b,c.")] = None,
    image_column: Annotated[list[str] | None, typer.Option(help="The file names.")] = None,
    label_column: Annotated[list[str] | None, typer.Option(help="Repeat for flag columns.")] = None,
    group_column: Annotated[list[str] | None, typer.Option(help="Such as a patient's id.")] = None,
    split_column: Annotated[str | None, typer.Option(help="train, validation or test.")] = None,
    reader_column: Annotated[str | None, typer.Option(help="Who gave each row's label.")] = None,
    uncertain: Annotated[
        Literal["absent", "present", "unlabelled"] | None,
        typer.Option(help="How to read uncertain labels, such as -1."),
    ] = None,
    multi_label: Annotated[bool, typer.Option("--multi-label", help="Classes co-occur.")] = False,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out rows with no image.")
    ] = False,
    keep_companions: Annotated[
        bool, typer.Option("--keep-companions", help="Keep masks and copied folders as images.")
    ] = False,
    new_split: Annotated[
        bool, typer.Option("--new-split", help="Ignore the split that the data comes with.")
    ] = False,
    no_groups: Annotated[
        bool, typer.Option("--no-groups", help="Look for no patients, beyond --group-column.")
    ] = False,
) -> None:
    """Look at your images and labels, and write a study file for them."""
    from goldcross.study.draft import write_draft

    if image_column and image_column[1:]:
        sys.exit(
            "Error: a row can name only one image. Give each image its own row, with a column for "
            "the patient."
        )
    named = {
        "image": image_column and image_column[0],
        "label": label_column,
        "group": group_column,
    }
    named |= {"split": split_column, "reader": reader_column}
    columns = {role: name for role, name in named.items() if name}
    stated: dict[str, object] = {
        "columns": ({"group": []} | columns if no_groups and labels else columns) or None,
        "classes": classes and [name.strip() for name in classes.split(",")],
        "task": "multi-label" if multi_label else None,
        "uncertain": uncertain,
        "skip_missing": skip_missing,
        "keep_companions": keep_companions,
        "keep_split": not new_split,
        "find_groups": not no_groups,
    }
    with _plain_errors():
        print(write_draft(images, labels or [], output, stated))


@command
def decide(
    arguments: Arguments = None,
    budget: Annotated[int | None, typer.Option(min=1, help="Forecast N more gold labels.")] = None,
) -> None:
    """Say whether to use the weak labels, how sure that is, and what more gold would buy."""
    _pursue("decide", [*(arguments or []), *(["--config", f"budget={budget}"] if budget else [])])


@command
def fit(arguments: Arguments = None) -> None:
    """Pick the best method, train a student with it, and export the model."""
    _pursue("fit", arguments or [])


@command
def audit(arguments: Arguments = None) -> None:
    """Rank the gold and weak labels that are likeliest to be wrong, and measure each labeler."""
    _pursue("audit", arguments or [])


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A folder that `fit` wrote.")],
    images: Annotated[list[Path], typer.Argument(help="Images, folders or archives.")],
) -> None:
    """Apply a model to images, and print a CSV: the label, and a probability for each class."""
    from goldcross.model.predictions import print_predictions

    with _plain_errors():
        print_predictions(model, images, sys.stdout)


@command
def run(arguments: Arguments = None) -> None:
    """Run a study to its report, on all cores, in the current folder."""
    _snakemake(snakemake_arguments(arguments or []))


@command
def prepare(arguments: Arguments = None) -> None:
    """Fetch a study's data, its weights and with `--sdm conda` its environments, to run offline."""
    _snakemake(["prepare", *snakemake_arguments(arguments or [])])


@command
def report(arguments: Arguments = None) -> None:
    """Report on the cells that are finished so far, even while the study runs."""
    _snakemake(snakemake_arguments([*(arguments or []), "--nolock", "--config", "only=finished"]))


@command
def search(
    arguments: Arguments = None,
    width: Annotated[
        float, typer.Option(min=1, help="Stop once the interval's ends are within this factor.")
    ] = 4,
) -> None:
    """Find a grid's crossover, and train only the cells that narrow it."""
    from goldcross.runs.search import search

    def make(targets: list[Path]) -> None:
        options = _quietly(snakemake_arguments(arguments or []))
        if code := subprocess.call([*_SNAKEMAKE, *map(str, targets), *options]):
            sys.exit(code)

    if {"-n", "--dry-run", "--dryrun"} & set(arguments or []):
        sys.exit("Error: each round of a search needs the last one's cells. Try `run -n`.")
    with _plain_errors():
        plan = _plan("search", arguments or [])
        if "scout" not in plan.jobs:
            raise StudyError("No cell mixes gold and weak labels, so there is no crossover.")
        print(f"\n{search(plan, width, make)}")


@command
def status(arguments: Arguments = None) -> None:
    """Count the cells that are done, failed, stale and left, and estimate the time to go."""
    from goldcross.runs.status import describe_status

    with _plain_errors():
        print(describe_status(_plan("status", arguments or [])))


def _plan(command: str, arguments: list[str]) -> "Plan":
    import yaml

    from goldcross.runs.planner import make_plan

    settings, options = _parse(arguments)
    if any(word.startswith("--configfile") for word in options):
        raise StudyError(f"{command} reads no --configfile. Give its keys after --config.")
    config = yaml.safe_load((workflow_folder() / "config" / "config.yaml").read_bytes())
    config |= dict(setting.split("=", 1) for setting in settings) | {"only": None}
    return make_plan(config, workflow_folder(), check_students=False)


@contextmanager
def _plain_errors() -> Iterator[None]:
    from goldcross.base.logs import log_to_terminal
    from goldcross.base.process import user_errors

    log_to_terminal()
    with user_errors():
        yield


def snakemake_arguments(arguments: list[str]) -> list[str]:
    settings, options = _parse(arguments)
    # On a cluster, `--cores` is each job's share, which the profile sets. Locally, -j sets it.
    elsewhere = any(
        word.startswith(("--profile", "--executor", "-j", "--jobs")) for word in options
    )
    ours = [
        "--snakefile",
        str(workflow_folder() / "Snakefile"),
        *["--cores", "all"] * (not elsewhere),
    ]
    return [*(["--config", *settings] if settings else []), *ours, *options]


def _parse(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The settings for `--config`, the study among them, and Snakemake's other options."""
    # A second --config would replace the first, so ours and the user's become one.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument("--profile", action="append", default=[])
    known, options = parser.parse_known_args(arguments)
    settings = [word for word in known.config if "=" in word]
    options = [word for word in known.config if "=" not in word] + options
    builtins = {path.stem for path in workflow_folder().glob("config/*.yaml")}
    for before, word in zip(["", *options], options, strict=False):
        named = word in builtins or word.endswith((".yaml", ".yml"))
        if not word.startswith("-") and (not before or (named and before != "--configfile")):
            options.remove(word)
            settings.append(f"study={word}")
            break
    return settings, [*options, *(f"--profile={_profile(name)}" for name in known.profile)]


def _profile(name: str) -> str:
    """`profiles/slurm` is the package's own, where the working folder has none."""
    packaged = workflow_folder() / name
    return str(packaged) if packaged.is_dir() and not os.path.exists(name) else name


def _pursue(goal: str, arguments: list[str]) -> None:
    """For the user's own study, where the answer matters and Snakemake's list of jobs does not."""
    settings, options = _parse(arguments)
    if not any(word.startswith(("study=", "--configfile")) for word in [*settings, *options]):
        sys.exit(f"Error: name the study, as in `goldcross {goal} study.yaml`. `init` writes one.")
    _snakemake([goal, *_quietly(snakemake_arguments(arguments))])


def _quietly(arguments: list[str]) -> list[str]:
    stated = {"-q", "--quiet"} & set(arguments)
    return arguments if stated else [*arguments, "--quiet", "rules", "progress", "host"]


def _snakemake(arguments: list[str]) -> None:
    os.execv(sys.executable, [*_SNAKEMAKE, *arguments])
