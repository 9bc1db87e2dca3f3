"""Where the workflow's files are: in the installed package, or in the checkout around it."""

from pathlib import Path


def workflow_folder() -> Path:
    package = Path(__file__).parent
    return package / "workflow" if (package / "workflow").exists() else package.parents[1]
