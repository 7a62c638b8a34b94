"""From a grid of text cells to a table: its header, and the rows that hold something."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.table import UNNAMED, Table, column_key
from ddicoco_bench.files.text import from_arrow

HEADER_WITHIN = 50  # Rows, each of which may span many lines.


def find_header(rows: Sequence[Sequence[Any]], keys: set[str]) -> tuple[tuple[int, int], int]:
    """How much the likeliest row looks like the header, and its position."""

    def likeness(row: Sequence[Any]) -> tuple[int, int]:
        names = [column_key(cell) for cell in row]
        return len(keys.intersection(names)), min(sum(map(bool, names)), 2)

    start = max(range(len(rows)), key=lambda i: likeness(rows[i]), default=0)
    return likeness(rows[start] if rows else []), start


def from_grid(name: str, columns: Sequence[pyarrow.ChunkedArray], lines_above: int, unit: str) -> Table:
    """The first row that holds anything is the header."""
    is_blank = _rows_that_are(columns, [""] * len(columns))
    if is_blank.all():
        raise InputError(f"{name} is empty.")
    header = [column[is_blank.argmin()].as_py().strip() for column in columns]
    # Files joined end to end repeat their header.
    if not (rows := np.flatnonzero(~is_blank & ~_rows_that_are(columns, header))).size:
        raise InputError(f"{name} has a header but no rows.")
    header[0] = header[0] or UNNAMED
    named = [index for index, title in enumerate(header) if title]
    is_unbroken = rows[-1] - rows[0] + 1 == len(rows)
    kept = [column.slice(rows[0], len(rows)) if is_unbroken else column.take(rows) for column in columns]
    cells = pd.DataFrame({index: from_arrow(kept[index]) for index in named}, rows + lines_above + 1)
    table = Table(name, cells.set_axis([header[index] for index in named], axis=1), unit)
    if beyond := kept[named[-1] + 1 :]:
        table.flag(
            ~_rows_that_are(beyond, [""] * len(beyond)),
            "more cells than the header (an unquoted decimal comma?)",
        )
        table.raise_faults()
    return table


def _rows_that_are(columns: Sequence[pyarrow.ChunkedArray], texts: Sequence[str]) -> np.ndarray:
    """But for padding. Each column is looked at only in the rows that have matched so far."""
    matches = np.ones(len(columns[0]) if columns else 0, bool)
    for column, text in zip(columns, texts, strict=True):
        cells = column if matches.all() else column.filter(matches)
        matches[matches] = compute.equal(compute.utf8_trim_whitespace(cells), text).to_numpy()
    return matches
