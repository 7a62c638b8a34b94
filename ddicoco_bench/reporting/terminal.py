"""Results as plain text, 80 columns wide, the same in a terminal and in a file."""

import io
import textwrap
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from ddicoco_bench.errors import printable
from ddicoco_bench.reporting.tables import TextTable

WIDTH = 80
_RULED_HEADER = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def wrap(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(wrap(sentence, "* ", "  ") for sentence in sentences)


def table_text(text: TextTable) -> str:
    table = Table(box=_RULED_HEADER, show_edge=False, padding=0)
    table.add_column(printable(text.title), overflow="fold")
    for name in text.header:
        table.add_column(printable(name), justify="right", overflow="fold")
    for row in text.rows:
        table.add_row(*map(printable, row))
    natural = _console().measure(table).maximum
    if natural + len(text.header) <= WIDTH:
        table.padding, table.pad_edge = (0, 0, 0, 1), False
    console = _console()
    with console.capture() as capture:
        console.print(table)
    lines = [line.rstrip() for line in capture.get().splitlines()]
    return "\n".join([*lines, wrap(text.note)] if text.note else lines)


def _console() -> Console:
    return Console(
        file=io.StringIO(), width=WIDTH, height=25, color_system=None, markup=False, emoji=False,
        highlight=False, force_jupyter=False, legacy_windows=False,
    )  # fmt: skip
