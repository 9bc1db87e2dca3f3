"""`goldcross init`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from goldcross.cli.launch import progress_and_errors

PLACE = 1


def command(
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
    from goldcross.data.settings import ColumnNames
    from goldcross.jobs.config import Config
    from goldcross.study.draft import InitOptions, write_draft

    if image_column and image_column[1:]:
        sys.exit(
            "Error: a row can name only one image. Give each image its own row, with a column for "
            "the patient."
        )
    options = InitOptions(
        columns=ColumnNames(
            image=image_column[0] if image_column else None,
            label=label_column or None,
            group=group_column or None,
            split=split_column,
            reader=reader_column,
        ),
        classes=[name.strip() for name in classes.split(",")] if classes else None,
        multi_label=multi_label,
        uncertain=uncertain,
        skip_missing=skip_missing,
        keep_companions=keep_companions,
        keep_split=not new_split,
        find_groups=not no_groups,
    )
    with progress_and_errors():
        print(write_draft(images, labels or [], output, options, Path(Config.resources)))
