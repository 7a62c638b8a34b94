"""Results as plain text, 80 columns wide, the same in a terminal and in a file."""

import textwrap
from collections.abc import Iterable

from ddicoco_bench.errors import printable
from ddicoco_bench.reporting.tables import TextTable

WIDTH = 80
MIN_NAME_WIDTH = 16


def wrap(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(wrap(sentence, "* ", "  ") for sentence in sentences)


def table_text(table: TextTable) -> str:
    """Numbers stay on one line. A name that leaves them no room wraps."""
    grid = [
        [" ".join(printable(cell).split()) for cell in row]
        for row in [[table.title, *table.header], *table.rows]
    ]
    name_width, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    gutter = 2 if name_width + sum(widths) + 2 * len(widths) <= WIDTH else 1
    name_width = min(name_width, max(WIDTH - sum(widths) - gutter * len(widths), MIN_NAME_WIDTH))

    def lines_of(name: str, *cells: str) -> list[str]:
        *above, last = textwrap.wrap(name, max(name_width, 1)) or [""]
        numbers = "".join(cell.rjust(width + gutter) for cell, width in zip(cells, widths, strict=True))
        return [*above, (last.ljust(name_width) + numbers).rstrip()]

    rule = "-" * (name_width + sum(widths) + gutter * len(widths))
    lines = [*lines_of(*grid[0]), rule, *(line for row in grid[1:] for line in lines_of(*row))]
    return "\n".join([*lines, wrap(table.note)] if table.note else lines)
