"""Draw every figure of a study. Add one with a module and a line in `FIGURES`."""

from pathlib import Path

import matplotlib as mpl
import seaborn as sns

from goldcross.files import Location, Settings, atomic
from goldcross.report.classes import class_figures
from goldcross.report.confusion import confusion_figures
from goldcross.report.curves import curve_figures, variant_figures
from goldcross.report.noise import noise_figures
from goldcross.report.paper_figures import paper_figures
from goldcross.report.results import Results
from goldcross.report.unfinished import unfinished_figures

FIGURES = (
    curve_figures,
    variant_figures,
    class_figures,
    noise_figures,
    confusion_figures,
    paper_figures,
    unfinished_figures,
)

# Class names are text, never TeX; and journals want TrueType fonts.
_STYLE = {"text.parse_math": False, "pdf.fonttype": 42, "savefig.dpi": 200}


def write_figures(spec: Settings, tables: Location, output: Location) -> None:
    results = Results.load(tables, spec["departures"])
    theme = sns.axes_style("ticks") | sns.plotting_context("paper", font_scale=1.1) | _STYLE
    with atomic(output) as folder, mpl.rc_context(theme):
        folder.mkdir()
        for draw in FIGURES:
            for name, figure in draw(results):
                figure.savefig(Path(folder, f"{name}.png"))
                figure.savefig(Path(folder, f"{name}.pdf"), metadata={"CreationDate": None})
