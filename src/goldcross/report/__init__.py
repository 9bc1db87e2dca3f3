"""Tables, figures and pages for people to read. Nothing here imports torch.

The workflow's rules import the names below, so this file imports nothing.
"""

# The tables of every study that are also written as Markdown and LaTeX.
READABLE_TABLES = (
    *("gains", "crossover", "students", "classes", "effects", "noise", "labelers", "filters"),
    "backtest",
)
# The same for a study that is compared with the paper.
PAPER_TABLES = ("claims", "table-1", "table-2", "table-3", "table-4", "table-labelers")
PAPER_CSVS = (*PAPER_TABLES, "figure-2")
# The same for a study that tests the paper's central claim.
LAW_TABLES = ("law", "law-labelers", "law-harm", "law-methods")
