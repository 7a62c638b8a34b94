"""Choosing the column that names each row's image. Rows are never joined by position."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ddicoco_bench.benchmark.table import Benchmark, find_rows
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.ids import ID_COLUMNS, has_image_ending
from ddicoco_bench.files.table import Table, column_key
from ddicoco_bench.predictions.columns import is_counter
from ddicoco_bench.stats.sample import Rows

SAMPLED_ROWS = 20
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


@dataclass(frozen=True, eq=False)
class Ids:
    header: str
    rows: Rows  # Each cell's row in the benchmark, or -1.
    are_names: bool  # Plain numbers may match by accident, as a row counter does.

    @property
    def matched(self) -> float:
        return float(np.mean(self.rows >= 0))


def choose_ids(table: Table, benchmark: Benchmark, chosen: str | None) -> Ids:
    step = max(len(table) // SAMPLED_ROWS, 1)

    def read(header: str) -> Ids:
        cells = table.text(header)
        return Ids(header, find_rows(benchmark.table, cells), _holds_names(cells.array[::step]))

    known = [table.require(header) for header in ([chosen] if chosen else table.find_all(*ID_COLUMNS))]
    options = list(map(read, known))
    if not chosen and not any(ids.are_names and ids.matched > 0.5 for ids in options):
        options += map(read, _by_content(table.rows_at(np.s_[::step]), benchmark, known))
    if not options:
        table.require(*ID_COLUMNS, advice="Add a header, or name one with --id-column.")
    best = max(options, key=lambda ids: (ids.are_names and ids.matched > 0.5, ids.matched))
    if column_key(best.header) == "id" and not best.are_names and is_counter(table.numbers(best.header)):
        # Beside file names, a counter is only that, even if the files are not the benchmark's.
        best = next((ids for ids in options if has_image_ending(table.text(ids.header)).all()), best)
    if not best.matched:
        example = table.text(best.header).iloc[0][:60]
        raise InputError(
            f"No {best.header!r} in {table.name}, such as {example!r}, is an image of {benchmark.name}, "
            f"such as {benchmark.table['image_id'].iloc[0]!r}. Check --benchmark and --id-column."
        )
    for other in options:
        _check_agreement(table, best, other)
    return best


def _holds_names(cells: Iterable[str]) -> bool:
    return not all(_PLAIN_NUMBER.fullmatch(cell) for cell in cells if cell)


def _by_content(sample: Table, benchmark: Benchmark, known: list[str]) -> list[str]:
    """The other columns that hold file names, or the benchmark's ids."""
    others = sample.cells.columns.drop_duplicates(keep=False).difference(known, sort=False)
    return [
        header
        for header in others
        if _holds_names(cells := sample.text(header))
        and cells.nunique() > 1
        and np.mean(has_image_ending(cells) | (find_rows(benchmark.table, cells) >= 0)) > 0.5
    ]


def _check_agreement(table: Table, best: Ids, other: Ids) -> None:
    in_both = (best.rows >= 0) & (other.rows >= 0)
    if other.matched <= 0.9 or (best.rows == other.rows)[in_both].all():
        return
    is_outranked = best.are_names or column_key(other.header) == "id"
    if not (is_outranked and not other.are_names and is_counter(table.numbers(other.header))):
        choices = " or ".join(f"--id-column {shlex.quote(ids.header)}" for ids in (best, other))
        raise InputError(
            f"{table.name}: {best.header!r} and {other.header!r} name different images. Choose with {choices}"
        )
