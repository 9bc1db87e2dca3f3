"""Start Snakemake on the workflow that the package carries, with the user's study and options."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from goldcross.base.errors import StudyError
from goldcross.base.places import QUIET_VARIABLE, workflow_folder

if TYPE_CHECKING:
    from goldcross.runs.plan import Plan

Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[STUDY] [SNAKEMAKE'S OPTIONS]",
        help="A study file or a built-in study, then options such as -n.",
        show_default=False,
    ),
]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Show Snakemake's log in place of the progress display.")
]


def run_workflow(arguments: list[str], *, verbose: bool, target: str | None = None) -> NoReturn:
    """Replace this process by Snakemake, so that signals such as Ctrl-C reach it directly."""
    command, environment = _snakemake([target] if target else [], arguments, verbose, "run")
    os.execve(sys.executable, command, environment)


def run_goal(goal: str, arguments: list[str], *, verbose: bool) -> NoReturn:
    """Run the workflow toward a goal such as `decide`, for a study that the user must name."""
    settings, options = _parse(arguments)
    if not any(word.startswith(("study=", "--configfile")) for word in [*settings, *options]):
        sys.exit(f"Error: name the study, as in `goldcross {goal} study.yaml`. `init` writes one.")
    run_workflow(arguments, verbose=verbose, target=goal)


def make_files(
    files: list[Path], arguments: list[str], *, verbose: bool, check: bool = True
) -> None:
    """Bring these outputs up to date and return. With `check`, exit if the workflow fails."""
    command, environment = _snakemake(list(map(str, files)), arguments, verbose, "round")
    if (status := subprocess.call(command, env=environment)) and check:
        sys.exit(status)


def read_plan(command: str, arguments: list[str], *, all_goals: bool = False) -> Plan:
    """The plan of the whole grid, or of all goals, for a command that needs no Snakemake."""
    from goldcross.base.process import no_collecting
    from goldcross.runs.planning import make_plan, read_config

    settings, options = _parse(arguments)
    if any(word.startswith("--configfile") for word in options):
        raise StudyError(f"{command} reads no --configfile. Give its keys after --config.")
    given = dict(setting.split("=", 1) for setting in settings)
    config = read_config({**given, "only": None}, workflow_folder())
    with no_collecting():
        return make_plan(config, workflow_folder(), check_students=False, all_goals=all_goals)


@contextmanager
def progress_and_errors() -> Iterator[None]:
    """For work in this process: show its progress, and its errors without a traceback."""
    from goldcross.base.process import user_errors
    from goldcross.runs.display import showing_progress

    with user_errors(), showing_progress():
        yield


def snakemake_arguments(arguments: list[str]) -> list[str]:
    settings, options = _parse(arguments)
    # On a cluster, `--cores` is each job's share, which the profile sets. Locally, -j sets it too.
    sets_cores = any(
        word.startswith(("--profile", "--executor", "-j", "--jobs")) for word in options
    )
    return [
        *(["--config", *settings] if settings else []),
        *("--snakefile", str(workflow_folder() / "Snakefile")),
        *([] if sets_cores else ["--cores", "all"]),
        *options,
    ]


def _snakemake(
    targets: list[str], arguments: list[str], verbose: bool, quiet_as: str
) -> tuple[list[str], dict[str, str]]:
    """Snakemake's command line and environment. The workflow reads the latter to be quiet."""
    options = [*targets, *snakemake_arguments(arguments)]
    if verbose:
        return [sys.executable, "-m", "snakemake", *options], dict(os.environ)
    command = [sys.executable, "-m", "goldcross.runs.quiet_snakemake", *options, "--nocolor"]
    return command, {**os.environ, QUIET_VARIABLE: quiet_as}


def _parse(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The settings for `--config`, the study among them, and Snakemake's other options."""
    # A second --config would replace the first, so ours and the user's are merged.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument("--profile", action="append", default=[])
    known, options = parser.parse_known_args(arguments)
    settings = [word for word in known.config if "=" in word]
    options = [word for word in known.config if "=" not in word] + options
    builtins = {path.stem for path in workflow_folder().glob("config/*.yaml")}
    for before, word in zip(["", *options], options, strict=False):
        names_a_study = word in builtins or word.endswith((".yaml", ".yml"))
        if not word.startswith("-") and (
            not before or (names_a_study and before != "--configfile")
        ):
            options.remove(word)
            settings.append(f"study={word}")
            break
    return settings, [*options, *(f"--profile={_profile(name)}" for name in known.profile)]


def _profile(name: str) -> str:
    """A name such as `profiles/slurm` is the package's own, unless the working folder has one."""
    packaged = workflow_folder() / name
    return str(packaged) if packaged.is_dir() and not os.path.exists(name) else name
