"""Snakemake's command line, without the remarks that it makes before it reads the workflow.

From there on, `runs.terminal` decides what is printed.
"""

import logging
import sys
from contextlib import redirect_stderr
from io import StringIO

from snakemake import cli


def main() -> None:
    remarks = StringIO()
    try:
        with redirect_stderr(remarks):
            parser, arguments = cli.parse_args(sys.argv[1:])
    except SystemExit, Exception:
        # argparse puts the usage of all of Snakemake's options, 170 lines, before its message.
        if problem := remarks.getvalue().partition(": error: ")[2].strip():
            sys.exit(f"Error: {problem}\n`snakemake --help` lists the options that are passed on.")
        cli.main()  # It fails in the same way, and says why.
        raise
    logging.getLogger("snakemake.logging").addFilter(is_important)
    sys.exit(0 if cli.args_to_api(arguments, parser) else 1)


def is_important(record: logging.LogRecord) -> bool:
    """Until the workflow has pointed Snakemake's stream at a file, only warnings and errors are."""
    return record.levelno >= logging.WARNING or sys.stderr is not sys.__stderr__


if __name__ == "__main__":
    main()
