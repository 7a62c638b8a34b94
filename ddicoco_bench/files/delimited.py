"""Tables that are text: delimited, or JSON Lines."""

import codecs
import csv
import io
import json
import re
from contextlib import suppress
from itertools import islice

import pandas as pd
import pyarrow
from pyarrow import csv as arrow_csv

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.grid import HEADER_WITHIN, find_header, from_grid
from ddicoco_bench.files.limits import MAX_ROWS, limit, limit_shape
from ddicoco_bench.files.table import Table
from ddicoco_bench.files.text import TEXT, to_arrow

LINES_SAMPLED = 2_000
SEPARATORS = ",;\t| "


def parse_text(name: str, content: bytes, keys: set[str]) -> Table:
    content = content.removeprefix(codecs.BOM_UTF8)
    _check_is_text(name, content)
    head = content[: csv.field_size_limit()].decode(errors="ignore")
    if head.startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the table. Fetch it with `git lfs pull`.")
    if re.match(r"(?i)\s*<(!doctype html|html|head|body|!--)", head):
        raise InputError(f"{name} is a web page, not a table. Download the raw file.")
    if re.match(r'[\s\[]*\{\s*"', head):
        return _parse_json_lines(name, content.decode())
    try:
        lines = list(islice(io.StringIO(head, newline=""), LINES_SAMPLED))
        separator, start, width = _find_layout(lines, keys)
        limit_shape(name, (content.count(b"\n") or content.count(b"\r")) - 1, width)
        columns = _split(content[len("".join(lines[:start]).encode()) :], separator, width, start)
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise InputError(f"{name} is not a well-formed table: {cause}. Check its quotes.") from error
    return from_grid(name, columns, start, "line")


def _check_is_text(name: str, content: bytes) -> None:
    try:
        _ = content.isascii() or content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}). Save it as CSV UTF-8 or .xlsx.") from error
    if b"\0" in content:
        raise InputError(f"{name} is not UTF-8 text: it holds zero bytes. Save it as CSV UTF-8 or .xlsx.")


def _split(body: bytes, separator: str, width: int, lines_above: int) -> list[pyarrow.ChunkedArray]:
    """Arrow is several times as fast, but takes only rows of one length, with no padding before a quote."""
    names, has_quotes = list(map(str, range(width))), b'"' in body
    has_odd_quotes = has_quotes and (body.count(b'"') % 2 or b' "' in body)
    if separator != " " and not has_odd_quotes:
        with suppress(pyarrow.ArrowInvalid):
            return arrow_csv.read_csv(
                pyarrow.BufferReader(body),
                # Threads can abort a process that exits while they hold Python's bytes.
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
                arrow_csv.ParseOptions(
                    delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pyarrow.large_string())
                ),
            ).columns
    # Titles become empty lines, so that the parser's line numbers stay the file's.
    grid = pd.read_csv(
        io.BytesIO(b"\n" * lines_above + body), sep=separator, header=None, names=names, skiprows=lines_above,
        dtype=TEXT, na_filter=False, skip_blank_lines=False, skipinitialspace=True,
    )  # fmt: skip
    return [to_arrow(column) for _, column in grid.items()]


def _find_layout(lines: list[str], keys: set[str]) -> tuple[str, int, int]:
    """The separator, the number of lines above the header, and the most cells in a row.

    The separator is that of the first line that heads a table, as prose further down may look like anything.
    """
    layouts = []
    for separator in [sep for sep in SEPARATORS if any(sep in line for line in lines)] or [","]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, starts = [], [0]
        for row in islice(reader, HEADER_WITHIN):
            rows.append(row)
            starts.append(reader.line_num)
        likeness, header = find_header(rows, keys)
        below = next((row for row in rows[header + 1 :] if any(row)), [])
        # Spaces come last, as they would split a title into words that may be columns' names.
        heads_table = separator != " " and min(likeness[0] + 1, likeness[1], len(below)) > 1
        rank = (heads_table, -starts[header] if heads_table else 0, likeness)
        layouts.append((rank, (separator, starts[header], max(map(len, rows[header:]), default=1))))
    return max(layouts, key=lambda layout: layout[0])[1]


def _parse_json_lines(name: str, text: str) -> Table:
    limit(name, text.count("\n") or text.count("\r"), MAX_ROWS, "rows")
    records = {}
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line.strip():
                records[number] = dict(json.loads(line).items())
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{name}: line {number} is not one whole JSON object, as JSON Lines needs."
            ) from error
    limit_shape(name, len(records), len({key for record in records.values() for key in record}))
    # As text, like the cells of any other file.
    return Table(name, pd.DataFrame(list(records.values()), list(records), dtype=object).astype(TEXT))
