"""Figures as SVG and PDF, and tables as CSV, Markdown and LaTeX, for use in a paper."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.outputs import Kind, signature
from ddicoco_bench.files.writing import csv_text
from ddicoco_bench.reporting.style import FIGURE, figure_bytes
from ddicoco_bench.reporting.text_table import TextTable, latex_table, markdown_table

TABLE = Kind.signed("table")


@dataclass(frozen=True)
class Export:
    path: Path
    kind: Kind
    content: str | bytes


def export_files(
    folder: Path,
    figures: Mapping[str, Figure],
    tables: Mapping[str, TextTable],
    numbers: Mapping[str, pd.DataFrame],
) -> list[Export]:
    """Every file, so that all can be checked before any is written."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Exports need a folder.")
    files = [
        Export(folder / f"{name}.{ending}", FIGURE, figure_bytes(figure, ending))
        for name, figure in figures.items()
        for ending in ("svg", "pdf")
    ]
    for name, table in tables.items():
        markdown = f"<!-- {signature(TABLE.name)} -->\n\n{markdown_table(table)}\n"
        files.append(Export(folder / f"{name}.tex", TABLE, latex_table(table, name)))
        files.append(Export(folder / f"{name}.md", TABLE, markdown))
    for name, frame in numbers.items():
        text = csv_text(frame)
        same_header = re.escape(text.partition("\n")[0])
        kind = Kind.with_header(TABLE.name, rf"{same_header}|.*,benchmark,(track,runs,)?complete,synthetic")
        files.append(Export(folder / f"{name}.csv", kind, text))
    return files


def write_exports(files: Iterable[Export]) -> None:
    for file in files:
        write_file(file.path, file.content)
