"""Tables, figures and pages. Never imports torch."""

# The tables that also come as Markdown and LaTeX, of every study and of one that is compared.
READABLE_TABLES = (
    *("gains", "crossover", "students", "classes", "effects", "noise", "labelers", "filters"),
    "backtest",
)
PAPER_TABLES = ("claims", "table-1", "table-2", "table-3", "table-4", "table-labelers")
PAPER_CSVS = (*PAPER_TABLES, "figure-2")
