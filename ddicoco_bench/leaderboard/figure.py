"""Intervals side by side, as SVG. It is a template, as matplotlib's bytes change with versions and fonts."""

import math
import textwrap

from ddicoco_bench.reporting.model_tables import ForestColumn
from ddicoco_bench.reporting.templating import render

PANEL_WIDTH = 108
NAME_WIDTH = 30  # In characters. A longer name goes on in smaller lines.


def forest_figure(names: dict[str, str], columns: list[ForestColumn], caption: str) -> str:
    """`names` has the key and the label of each row to draw: the columns' first so many."""
    panels = [_panel(column, list(names)) for column in columns]
    labels = [textwrap.wrap(name, NAME_WIDTH) for name in names.values()]
    return render(__package__, "figure.svg", names=labels, panels=panels, caption=caption)


def _panel(column: ForestColumn, folders: list[str]) -> dict[str, object]:
    intervals, reference = column.intervals[: len(folders)], column.reference
    limits = [(i.low, i.value, i.high) for i in intervals]
    # In tenths, and rounded as printed, so that no last digit can move a mark.
    tenths = [[round(number, 3) * 10 for number in limit if number is not None] for limit in limits]
    every = [reference * 10, *(number for row in tenths for number in row)]
    first = math.floor(min(every))
    last = max(math.ceil(max(every)), first + 1)
    step = 1 + (last - first) // 4
    ticks = [tick for tick in range(first, last + 1) if (tick - round(reference * 10)) % step == 0]

    def x(tenth: float) -> str:
        return f"{(tenth - first) / (last - first) * PANEL_WIDTH:.1f}"

    return {
        "title": textwrap.wrap(column.title, 16),
        "axis": column.axis,
        "hollow": [folder in column.hollow for folder in folders],
        "reference": x(reference * 10),
        "ticks": [(x(tick), f"{tick / 10:.1f}") for tick in ticks],
        "marks": [list(map(x, row)) for row in tenths],
    }
