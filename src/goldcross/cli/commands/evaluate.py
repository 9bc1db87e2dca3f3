"""`goldcross evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from goldcross.base.errors import StudyError
from goldcross.cli.commands.predict import Embeddings, Model
from goldcross.cli.launch import progress_and_errors

PLACE = 3.5


def command(
    model: Model,
    images: Annotated[Path, typer.Argument(help="A folder, an archive or a file of arrays.")],
    labels: Annotated[
        list[Path] | None,
        typer.Option(help="A table of their labels, unless they are in class folders. Repeatable."),
    ] = None,
    output: Annotated[
        Path, typer.Option(help="The page to write. The CSV files go beside it.")
    ] = Path("evaluation.html"),
    embeddings: Embeddings = None,
    image_column: Annotated[str | None, typer.Option(help="The file names.")] = None,
    label_column: Annotated[list[str] | None, typer.Option(help="Repeat for flag columns.")] = None,
    group_column: Annotated[list[str] | None, typer.Option(help="Such as a patient's id.")] = None,
    reader_column: Annotated[str | None, typer.Option(help="Who gave each row's label.")] = None,
    uncertain: Annotated[
        Literal["absent", "present", "unlabelled"] | None,
        typer.Option(help="How to read uncertain labels, such as -1."),
    ] = None,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out rows with no image.")
    ] = False,
    keep_companions: Annotated[
        bool, typer.Option("--keep-companions", help="Keep masks and copied folders as images.")
    ] = False,
    no_groups: Annotated[
        bool, typer.Option("--no-groups", help="Look for no patients, beyond --group-column.")
    ] = False,
) -> None:
    """Score a model on new labelled images, and write a page and a CSV."""
    from goldcross.data.settings import ColumnNames, LabelSettings
    from goldcross.encoders.given_embeddings import embeddings_from
    from goldcross.model.exported import ExportedModel
    from goldcross.model.new_images import predict_labelled
    from goldcross.report.evaluation import EvaluationFiles, write_evaluation
    from goldcross.study.draft import with_options

    groups = group_column or ([] if no_groups else None)
    settings = LabelSettings(
        columns=ColumnNames(image_column, label_column or None, groups, reader=reader_column),
        skip_missing=skip_missing,
        uncertain=uncertain,
        keep_companions=keep_companions,
        find_groups=not no_groups,
    )
    tables, files = labels or [], EvaluationFiles.at(output)
    with progress_and_errors():
        for table in tables:
            if table.resolve() in map(Path.resolve, files):
                raise StudyError(f"{table}: the scores would replace it. Give another --output.")
        exported = ExportedModel(model)
        embed = embeddings_from(embeddings or [], exported.settings.embedding_widths)
        try:
            new = predict_labelled(exported, images, tables, settings, embed)
        except StudyError as error:
            raise StudyError(with_options(str(error))) from error
        new.notes[:] = map(with_options, new.notes)
        print(write_evaluation(exported.name, exported.settings, new, files))
        print(f"Page: {files.page}\nScores: {files.scores}\nPredictions: {files.predictions}")
