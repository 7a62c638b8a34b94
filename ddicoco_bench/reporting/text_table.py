"""A table of text cells, as plain text, Markdown and LaTeX."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ddicoco_bench.errors import printable
from ddicoco_bench.files.outputs import signature
from ddicoco_bench.reporting.terminal import WIDTH, wrap
from ddicoco_bench.stats.values import Interval

MIN_NAME_WIDTH, NARROW = 16, 6
INTERVALS_ACROSS = 4  # With the names, this many fit the text width of LaTeX's article class.
LATEX_LINE, LATEX_WORD = 78, 16  # In characters.
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
        **{"≈": r"$\approx$", "±": r"$\pm$", "\r": " ", "\n": " "},
    }
)


@dataclass(frozen=True)
class Cell:
    """Its parts stay apart, since each view sets them in its own way."""

    value: str
    limits: tuple[str, ...] = ()
    remark: str = ""
    reason: str | None = None  # Why there is no value.

    @classmethod
    def of(cls, content: object, remark: str = "") -> Cell:
        if not isinstance(content, Interval):
            return content if isinstance(content, Cell) else cls(str(content))
        if content.value is None:
            return cls("n/a", reason=content.reason)
        value, *limits = content.texts
        return cls(value, tuple(limits), remark)

    @property
    def rest(self) -> str:
        return f"({' to '.join(self.limits)}) {self.remark}".strip() if self.limits else ""

    def __str__(self) -> str:
        return f"{self.value} {self.rest}".strip()


@dataclass(frozen=True)
class TextTable:
    title: str  # It heads the first column.
    header: list[str]
    rows: Sequence[Sequence[object]]  # Each has a name, and then texts, intervals or cells.
    note: str = ""

    @cached_property
    def body(self) -> list[tuple[str, list[Cell]]]:
        return [(str(name), list(map(Cell.of, cells))) for name, *cells in self.rows]

    @property
    def texts(self) -> list[list[str]]:
        """With the header."""
        return [[self.title, *self.header], *([name, *map(str, cells)] for name, cells in self.body)]

    @property
    def footnote(self) -> str:
        """The note, with why any cells have no value."""
        reasons = dict.fromkeys(cell.reason for _, cells in self.body for cell in cells if cell.reason)
        return f"{self.note} n/a: {'; '.join(reasons)}.".strip() if reasons else self.note

    def columns(self, start: int, stop: int) -> TextTable:
        """The names, with some of the other columns."""
        rows = [[name, *cells[start:stop]] for name, *cells in self.rows]
        return replace(self, header=self.header[start:stop], rows=rows)

    @property
    def widths(self) -> list[int]:
        return [max(map(len, column)) for column in zip(*self.texts, strict=True)]


def table_text(table: TextTable) -> str:
    """Columns that do not fit the width go on below. Numbers stay on one line, and a long name wraps."""
    name_width, *widths = table.widths
    blocks: list[str] = []
    stop = len(widths)
    # From the right, where columns come in pairs that belong together.
    for start in reversed(range(len(widths))):
        # A narrow first column, such as a count, stays with the next.
        next_start = 0 if start <= 2 and widths[0] < NARROW else max(start - 1, 0)
        with_next = min(name_width, MIN_NAME_WIDTH) + sum(width + 1 for width in widths[next_start:stop])
        if start == 0 or with_next > WIDTH:
            blocks.insert(0, _block_text(table.columns(start, stop)))
            stop = start
    return "\n".join(filter(None, ["\n\n".join(blocks), wrap(table.footnote)]))


def _block_text(table: TextTable) -> str:
    grid = [[" ".join(printable(c).split()) for c in row] for row in table.texts]
    name_width, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    gutter = 2 if name_width + sum(widths) + 2 * len(widths) <= WIDTH else 1
    name_width = min(name_width, max(WIDTH - sum(widths) - gutter * len(widths), MIN_NAME_WIDTH))

    def lines_of(name: str, *cells: str) -> list[str]:
        *above, last = textwrap.wrap(name, max(name_width, 1)) or [""]
        numbers = "".join(cell.rjust(width + gutter) for cell, width in zip(cells, widths, strict=True))
        return [*above, (last.ljust(name_width) + numbers).rstrip()]

    rule = "-" * (name_width + sum(widths) + gutter * len(widths))
    return "\n".join([*lines_of(*grid[0]), rule, *(line for row in grid[1:] for line in lines_of(*row))])


def markdown_text(text: object) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|&~$#]|:(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(printable(text).split()))
    # GitHub links an e-mail address even when it is escaped; an invisible joiner stops that.
    return escaped.replace("@", "@&#8288;")


def markdown_table(table: TextTable, names: Iterable[str] | None = None, *, stacked: bool = False) -> str:
    """`names` is Markdown for the first column, in place of its text. A wide table's cells are stacked."""
    is_wide = stacked or len(_interval_columns(table)) > INTERVALS_ACROSS

    def text(cell: Cell) -> str:
        if not (is_wide and cell.limits):
            return markdown_text(cell)
        rest = f"({'&nbsp;to&nbsp;'.join(cell.limits)}) {markdown_text(cell.remark)}".strip()
        return f"{markdown_text(cell.value)}<br><sub>{rest}</sub>"

    names = (markdown_text(row[0]) for row in table.rows) if names is None else names
    grid = [
        list(map(markdown_text, [table.title, *table.header])),
        ["---", *["--:"] * len(table.header)],
        *([name, *map(text, cells)] for name, (_, cells) in zip(names, table.body, strict=True)),
    ]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in grid)
    return f"{lines}\n\n{markdown_text(table.footnote)}".rstrip()


def latex_table(table: TextTable, label: str) -> str:
    """A `table` float, which needs only the package booktabs."""
    from_right = _interval_columns(table)[::-1]
    starts = [0, *sorted(from_right[INTERVALS_ACROSS - 1 : -1 : INTERVALS_ACROSS])]
    stops = [*starts[1:], len(table.header)]
    blocks = (_tabular(table.columns(start, stop)) for start, stop in zip(starts, stops, strict=True))
    lines = [
        f"% {signature('table')}",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_latex(table.footnote or table.title)}}}",
        rf"\label{{tab:{label.replace('_', '-')}}}",
        r"\smallskip",
        "\n\n\\medskip\n".join(blocks),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _interval_columns(table: TextTable) -> list[int]:
    columns = zip(*(cells for _, cells in table.body), strict=True)
    return [index for index, cells in enumerate(columns) if any(cell.limits for cell in cells)]


def _tabular(table: TextTable) -> str:
    """In a wide table, each interval stands below its value."""
    is_wide = sum(table.widths) > LATEX_LINE

    def joined(lines: list[str]) -> str:
        if not (is_wide and len(lines) > 1):
            return " ".join(lines)
        return r"\begin{tabular}[t]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"

    def number(cell: Cell) -> str:
        small = filter(None, [f"({', '.join(cell.limits)})" if cell.limits else "", cell.remark])
        return joined([_latex(cell.value), *(rf"{{\scriptsize {_latex(part)}}}" for part in small)])

    header = [_latex(table.title), *(joined(list(map(_latex, textwrap.wrap(t, 14)))) for t in table.header)]
    name_cell = _in_narrow_column if is_wide else _latex
    rows = [[name_cell(name), *map(number, cells)] for name, cells in table.body]
    first, *others = (" & ".join(row) + r" \\" for row in [header, *rows])
    body = ("\n\\addlinespace[2pt]\n" if is_wide else "\n").join(others)
    names = r"p{0.2\linewidth}" if is_wide else "l"
    opening = rf"\begin{{tabular}}{{@{{}}{names}{'r' * len(table.header)}@{{}}}}"
    return "\n".join([opening, r"\toprule", first, r"\midrule", body, r"\bottomrule", r"\end{tabular}"])


def _in_narrow_column(name: str) -> str:
    """A long word, such as a file's name, may break after an underscore, or else anywhere."""

    def breakable(word: str) -> str:
        pieces = re.findall(r"[^_]{1,12}_?|_", word) if len(word) > LATEX_WORD else [word]
        return r"\allowbreak{}".join(map(_latex, pieces))

    return r"\raggedright " + " ".join(map(breakable, name.split(" ")))


def _latex(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", printable(text).translate(_LATEX))
