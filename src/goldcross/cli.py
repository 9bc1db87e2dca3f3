"""The `goldcross` command, which starts Snakemake on the workflow that the package carries."""

import argparse
import os
import sys
from typing import Annotated

import typer

from goldcross.places import workflow_folder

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
def status(arguments: Arguments = None) -> None:
    """Count the cells that are done, failed, stale and left, and estimate the time to go."""
    import yaml

    from goldcross.errors import StudyError
    from goldcross.study.plan import make_plan
    from goldcross.study.status import describe_status

    settings, options = _parse(arguments or [])
    if any(word.startswith("--configfile") for word in options):
        sys.exit("Error: status reads no --configfile. Give its keys after --config.")
    config = yaml.safe_load((workflow_folder() / "config" / "config.yaml").read_bytes())
    config |= dict(setting.split("=", 1) for setting in settings) | {"only": None}
    try:
        print(describe_status(make_plan(config, workflow_folder(), check_students=False)))
    except StudyError as error:
        sys.exit(f"Error: {error}")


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


def _snakemake(arguments: list[str]) -> None:
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *arguments])
