"""`goldcross fit`."""

from typing import Annotated

import typer

from goldcross.cli.launch import Arguments, Verbose, run_goal

PLACE = 3


def command(
    arguments: Arguments = None,
    student: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Train and export this small network, such as resnet18.a1_in1k."
        ),
    ] = None,
    sensitivity: Annotated[
        float | None,
        typer.Option(help="What the thresholds must reach. The default is the study's, or 0.9."),
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Export the head with its encoders as one ONNX file, with a card that gives its scores."""
    given = {"student": student, "sensitivity": sensitivity}
    settings = [f"--config={key}={value}" for key, value in given.items() if value is not None]
    run_goal("fit", [*(arguments or []), *settings], verbose=verbose)
