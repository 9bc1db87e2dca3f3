"""`goldcross status`."""

from goldcross.cli.launch import Arguments, progress_and_errors, read_plan

PLACE = 8


def command(arguments: Arguments = None) -> None:
    """Count the cells that are done, failed, stale and left, and estimate the time to go."""
    from goldcross.runs.status import describe_status

    with progress_and_errors():
        print(describe_status(read_plan("status", arguments or [])))
