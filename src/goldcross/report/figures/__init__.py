"""The figures of a study's report. To add a figure, add one module to this folder.

Each module defines `draw(results: Results) -> Iterator[tuple[str, Figure]]`, which yields a file
name (without a suffix) and a Matplotlib figure for each figure that it has to show. Every figure
is saved as PNG and PDF. A figure that has no section of its own in `report.html` appears under
"Further figures", with its module's docstring as the caption.
"""

import inspect
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import atomic
from goldcross.base.plugins import load_plugins
from goldcross.report.drawing import save_figure, themed
from goldcross.report.results import Results


def write_figures(results: Results, folder: Path) -> None:
    """Replace `folder` with one that holds the figures of every module here."""
    with atomic(folder) as partial, themed():
        partial.mkdir()
        for module in load_plugins(__name__).values():
            if not hasattr(module, "draw"):
                raise StudyError(
                    f"{module.__file__}: has no function `draw`. Define `draw(results)`, or start "
                    "the file's name with an underscore if it draws no figure."
                )
            for name, figure in module.draw(results):
                if (partial / f"{name}.png").exists():
                    raise StudyError(
                        f"{module.__file__}: another figure is also named '{name}'. Rename one."
                    )
                save_figure(figure, partial, name, caption=inspect.getdoc(module) or "")
