"""Figures as SVG and PDF, and tables as CSV and LaTeX, for use in a paper."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.reporting.style import figure_bytes
from ddicoco_bench.reporting.tables import TextTable

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
    **dict.fromkeys("\r\n", " "),
}


def write_exports(
    folder: Path,
    figures: Mapping[str, Figure],
    tables: Mapping[str, TextTable],
    numbers: Mapping[str, pd.DataFrame],
) -> None:
    for name, figure in figures.items():
        for ending in ("svg", "pdf"):
            write_file(folder / f"{name}.{ending}", figure_bytes(figure, ending))
    for name, table in tables.items():
        write_file(folder / f"{name}.tex", latex_table(table))
    for name, frame in numbers.items():
        write_csv(folder / f"{name}.csv", frame)


def latex_table(table: TextTable) -> str:
    """A `table` float, which needs the package booktabs."""
    header, *rows = (
        " & ".join(map(_latex, row)) + r" \\" for row in [[table.title, *table.header], *table.rows]
    )
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\begin{{tabular}}{{l{'r' * len(table.header)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        rf"\caption{{{_latex(table.note)}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", text.translate(str.maketrans(_LATEX)))
