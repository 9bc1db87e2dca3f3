"""What `label`, `next` and `add` share."""

from typing import TYPE_CHECKING, Annotated

import typer

from goldcross.cli.launch import make_files, read_plan

if TYPE_CHECKING:
    from goldcross.loop.study import OpenStudy

Study = Annotated[str, typer.Argument(help="The study file.", show_default=False)]
Options = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SNAKEMAKE'S OPTIONS]", help="Such as --cores 4.", show_default=False),
]
DatasetName = Annotated[
    str | None, typer.Option("--dataset", help="Which one, if the study has several.")
]
AtRandom = Annotated[
    bool, typer.Option("--random", help="Pick every image at random, to narrow the score.")
]


def open_study(arguments: list[str], dataset: str | None) -> OpenStudy:
    """`arguments` starts with the study file."""
    from goldcross.base.errors import StudyError
    from goldcross.loop.study import OpenStudy

    if {"-n", "--dry-run", "--dryrun"} & set(arguments):
        raise StudyError("This command has no dry run. `goldcross decide -n` lists the same jobs.")
    return OpenStudy(read_plan("this command", arguments, all_goals=True), dataset)


def embed_pool(study: OpenStudy, arguments: list[str], *, verbose: bool) -> None:
    """Have the workflow embed the images to pick from, unless it has done so."""
    if not study.pick_pool_folder.exists():
        make_files([study.pick_pool_folder], arguments, verbose=verbose)


def say_conflicts(study: OpenStudy) -> None:
    from goldcross.base.errors import listing

    conflicts = study.state().outcome.conflicts
    if conflicts:
        named = (f"\n  {image}: {sides}" for image, sides in conflicts.items())
        print(f"Answers conflict in {study.answers.path}:{listing(named, 20)}")
        print(f"Settle them with `goldcross label {study.path} --review`.")
