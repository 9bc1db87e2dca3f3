"""Write a table of text as Markdown or LaTeX, escaping whatever would be read as markup."""

import re

import pandas as pd

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_LATEX |= {"\N{MINUS SIGN}": "$-$", "β": r"$\beta$", "±": r"$\pm$"}
_LATEX |= {"▲": r"$\uparrow$", "▼": r"$\downarrow$"} | {mark: f"\\{mark}" for mark in "&%$#_{}"}


def markdown_text(text: str) -> str:
    """The text on one line, with Markdown's special characters escaped."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def as_markdown(table: pd.DataFrame, caption: str = "") -> str:
    header, *body = (list(map(markdown_text, row)) for row in _header_and_rows(table))
    rows = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *body])
    return f"{markdown_text(caption)}\n\n{rows}" if caption else rows


def as_latex(table: pd.DataFrame, caption: str = "") -> str:
    """A `tabular` environment, which needs the package booktabs."""
    escapes = str.maketrans(_LATEX)
    header, *body = (
        " & ".join(text.translate(escapes) for text in row) + r" \\"
        for row in _header_and_rows(table)
    )
    start = rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}"
    above = [caption.translate(escapes), ""] if caption else []
    return "\n".join(
        [*above, start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", "\\end{tabular}\n"]
    )


def _header_and_rows(table: pd.DataFrame) -> list[list[str]]:
    rows = [table.columns.tolist(), *table.to_numpy().tolist()]
    return [[" ".join(str(value).split()) for value in row] for row in rows]
