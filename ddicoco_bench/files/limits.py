"""How large a table may be."""

from ddicoco_bench.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 60_000_000
MAX_WORKBOOK_CELLS = 10_000_000


def limit(name: str, found: int, most: int, unit: str) -> None:
    if found > most:
        raise InputError(f"{name} is too large: the limit is {most:,} {unit}.")


def limit_shape(name: str, rows: int, columns: int) -> None:
    limit(name, rows, MAX_ROWS, "rows")
    limit(name, columns, MAX_COLUMNS, "columns")
    limit(name, rows * columns, MAX_CELLS, "cells")
