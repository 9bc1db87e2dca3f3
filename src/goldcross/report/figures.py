"""Draw every figure of a study. Add one with a module and a line in `FIGURES`."""

from goldcross.base.files import Location, Settings, atomic
from goldcross.report.backtest import backtest_figures
from goldcross.report.classes import class_figures
from goldcross.report.confusion import confusion_figures
from goldcross.report.curves import curve_figures, variant_figures
from goldcross.report.drawing import save_figure, themed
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
    backtest_figures,
    paper_figures,
    unfinished_figures,
)


def write_figures(spec: Settings, tables: Location, output: Location) -> None:
    results = Results.load(tables, spec["departures"])
    with atomic(output) as folder, themed():
        folder.mkdir()
        for draw in FIGURES:
            for name, figure in draw(results):
                save_figure(figure, folder, name)
