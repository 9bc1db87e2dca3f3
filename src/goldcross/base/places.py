"""How the `goldcross` command finds the workflow, and what it tells it."""

from pathlib import Path

# The `goldcross` command sets this environment variable to ask the workflow for a quiet terminal.
# Its value is `run`, or `round` for one round of a search.
QUIET_VARIABLE = "GOLDCROSS_QUIET"


def workflow_folder() -> Path:
    """The folder with the Snakefile: in the installed package, or in the checkout around it."""
    package = Path(__file__).parents[1]
    return package / "workflow" if (package / "workflow").exists() else package.parents[1]
