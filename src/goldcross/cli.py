"""The `goldcross` command, which starts Snakemake on the workflow that the package carries."""

import argparse
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """Find the gold count above which free, weak labels stop helping."""


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STUDY] [SNAKEMAKE'S OPTIONS]",
            help="A study file or a built-in study (default: quickstart), then options such as -n.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Run a study to its report, on all cores, in the current folder."""
    os.execv(
        sys.executable, [sys.executable, "-m", "snakemake", *snakemake_arguments(arguments or [])]
    )


def snakemake_arguments(arguments: list[str]) -> list[str]:
    # A second --config would replace the first, so ours and the user's become one.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    known, options = parser.parse_known_args(arguments)
    config = [word for word in known.config if "=" in word]
    options = [word for word in known.config if "=" not in word] + options
    snakefile = _snakefile()
    builtins = {path.stem for path in snakefile.with_name("config").glob("*.yaml")}
    for before, word in zip(["", *options], options, strict=False):
        named = word in builtins or word.endswith((".yaml", ".yml"))
        if not word.startswith("-") and (not before or (named and before != "--configfile")):
            options.remove(word)
            config.append(f"study={word}")
            break
    ours = ["--snakefile", str(snakefile), "--cores", "all"]
    return [*(["--config", *config] if config else []), *ours, *options]


def _snakefile() -> Path:
    package = Path(__file__).parent
    packaged = package / "workflow" / "Snakefile"
    return packaged if packaged.exists() else package.parents[1] / "Snakefile"
