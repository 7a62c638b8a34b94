"""The one table reader: delimited text, JSON Lines, .xlsx, Parquet, standard input, or a table in memory."""

import csv
import hashlib
import io
import json
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import pyarrow
from pandas.api.types import is_string_dtype
from pyarrow import compute

from ddicoco_bench.errors import InputError, kind
from ddicoco_bench.files.table import UNNAMED, Table, column_key
from ddicoco_bench.files.text import TEXT, from_arrow


@runtime_checkable
class HubDataset(Protocol):
    """A `datasets.Dataset`, known without importing that library."""

    features: Mapping[str, Any]

    def select_columns(self, column_names: list[str]) -> Any: ...

    def __len__(self) -> int: ...


TableSource = str | os.PathLike[str] | pd.DataFrame | pd.Series | Mapping[str, Any] | HubDataset | Table

TABLE_ENDINGS = ("csv", "tsv", "xlsx", "parquet")
MAX_BYTES = 512 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 60_000_000
MAX_WORKBOOK_CELLS = 10_000_000
HEADER_WITHIN = 50  # Rows, each of which may span many lines.
LINES_SAMPLED = 2_000
SEPARATORS = ",;\t| "


def read_table(source: TableSource, expected: Iterable[str]) -> Table:
    """Read a table, with `-` for standard input.

    `expected` names columns that it may have: they tell its header from any title above it.
    """
    match source:
        case str() | os.PathLike():
            name, content = _read_bytes(source)
            return replace(parse_table(name, content, expected), sha256=hashlib.sha256(content).hexdigest())
        case Table():
            return replace(source, faults=[])
        case pd.DataFrame():
            return _from_frame("the DataFrame", source)
        case pd.Series():
            return _from_frame("the Series", _series_as_frame(source))
        case HubDataset():
            return _from_frame("the Dataset", _dataset_as_frame(source))
        case Mapping():
            try:
                frame = pd.DataFrame(dict(source))
            except (ValueError, TypeError) as error:
                raise InputError(f"The dict must hold columns of one length: {error}.") from error
            return _from_frame("the dict", frame)
    raise InputError(
        f"A table is a path, a DataFrame, a Series indexed by id or a dict of columns, not {kind(source)}."
    )


def _dataset_as_frame(dataset: HubDataset) -> pd.DataFrame:
    """Without its pictures. A class's name says more than its number."""
    features = {
        name: feature for name, feature in dataset.features.items() if type(feature).__name__ != "Image"
    }
    frame = dataset.select_columns(list(features)).to_pandas()
    for name, feature in features.items():
        if hasattr(feature, "names"):
            frame[name] = frame[name].map(dict(enumerate(feature.names)))
    return frame


def _series_as_frame(scores: pd.Series) -> pd.DataFrame:
    is_numbered = scores.index.name is None and scores.index.dtype.kind == "i" and 0 in scores.index
    if is_numbered or isinstance(scores.index, pd.MultiIndex):
        raise InputError("The Series must be indexed by image id. Rows are never joined by position.")
    return pd.DataFrame({"image_id": scores.index, "score": scores.array})


def parse_table(name: str, content: bytes, expected: Iterable[str]) -> Table:
    keys = set(map(column_key, expected))
    if content.startswith(b"PAR1"):
        return _from_frame(name, _parse_parquet(name, content))
    if content.startswith(b"PK\x03\x04"):
        return _parse_workbook(name, content, keys)
    return _parse_text(name, content, keys)


def _read_bytes(source: str | os.PathLike[str]) -> tuple[str, bytes]:
    name = "standard input" if source == "-" else os.fspath(source)
    try:
        if source == "-":
            content = _read_up_to_limit(name, sys.stdin.buffer)
        else:
            path = Path(source).expanduser()
            _limit(name, path.stat().st_size, MAX_BYTES, "bytes")
            with path.open("rb") as file:
                content = _read_up_to_limit(name, file)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    return name, content


def _read_up_to_limit(name: str, stream: BinaryIO) -> bytes:
    """A pipe has no size to check first."""
    content = io.BytesIO()
    while content.write(stream.read(2**20)):
        _limit(name, content.tell(), MAX_BYTES, "bytes")
    return content.getvalue()


def _limit(name: str, found: int, most: int, unit: str) -> None:
    if found > most:
        raise InputError(f"{name} is too large: the limit is {most:,} {unit}.")


def _limit_shape(name: str, rows: int, columns: int) -> None:
    _limit(name, rows, MAX_ROWS, "rows")
    _limit(name, columns, MAX_COLUMNS, "columns")
    _limit(name, rows * columns, MAX_CELLS, "cells")


def _parse_text(name: str, content: bytes, keys: set[str]) -> Table:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}). Save it as CSV UTF-8 or .xlsx.") from error
    if text.startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the table. Fetch it with `git lfs pull`.")
    if re.match(r"(?i)\s*<(!doctype html|html|head|body|!--)", text):
        raise InputError(f"{name} is a web page, not a table. Download the raw file.")
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text: it holds zero bytes. Save it as CSV UTF-8 or .xlsx.")
    if re.match(r'\s*\{\s*"', text):
        return _parse_json_lines(name, text)
    try:
        lines = list(islice(io.StringIO(text[: csv.field_size_limit()], newline=""), LINES_SAMPLED))
        separator, start, width = _find_layout(lines, keys)
        _limit_shape(name, max(text.count("\n"), text.count("\r")) - 1, width)
        # Titles become empty lines, so that the parser's line numbers stay the file's.
        body = "\n" * start + text[sum(map(len, lines[:start])) :]
        grid = pd.read_csv(
            io.BytesIO(body.encode()), sep=separator, header=None, names=range(width), skiprows=start,
            dtype=TEXT, na_filter=False, skip_blank_lines=False, skipinitialspace=True,
        )  # fmt: skip
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise InputError(f"{name} is not a well-formed table: {cause}. Check its quotes.") from error
    return _from_grid(name, grid, start, "line")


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
        likeness, header = _find_header(rows, keys)
        below = next((row for row in rows[header + 1 :] if any(row)), [])
        # Spaces come last, as they would split a title into words that may be columns' names.
        heads_table = separator != " " and min(likeness[0] + 1, likeness[1], len(below)) > 1
        rank = (heads_table, -starts[header] if heads_table else 0, likeness)
        layouts.append((rank, (separator, starts[header], max(map(len, rows[header:]), default=1))))
    return max(layouts, key=lambda layout: layout[0])[1]


def _parse_json_lines(name: str, text: str) -> Table:
    _limit(name, text.count("\n"), MAX_ROWS, "rows")
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                records[number] = dict(json.loads(line).items())
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{name}: line {number} is not one whole JSON object, as JSON Lines needs."
            ) from error
    _limit_shape(name, len(records), len({key for record in records.values() for key in record}))
    # As text, like the cells of any other file.
    return Table(name, pd.DataFrame(list(records.values()), list(records), dtype=object).astype(TEXT))


def _find_header(rows: Sequence[Sequence[Any]], keys: set[str]) -> tuple[tuple[int, int], int]:
    """How much the likeliest row looks like the header, and its position."""

    def likeness(row: Sequence[Any]) -> tuple[int, int]:
        names = [column_key(cell) for cell in row]
        return len(keys.intersection(names)), min(sum(map(bool, names)), 2)

    start = max(range(len(rows)), key=lambda i: likeness(rows[i]), default=0)
    return likeness(rows[start] if rows else []), start


def _parse_workbook(name: str, content: bytes, keys: set[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _limit_workbook(name, zipfile.ZipFile(io.BytesIO(content)))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = workbook.sheet_names
        sheets = {title: workbook.get_sheet_by_name(title, load_merged_cells=False) for title in titles}
    except (zipfile.BadZipFile, zlib.error, CalamineError) as error:
        raise InputError(f"{name} is a zip, but not a readable .xlsx workbook ({error}).") from error
    rows = {title: sheet.to_python(skip_empty_area=False) for title, sheet in sheets.items()}
    headers = {title: _find_header(rows[title][:HEADER_WITHIN], keys) for title in rows}
    best = max(likeness for likeness, _ in headers.values())
    titles = [title for title in rows if headers[title][0] == best]
    if len(titles) > 1 and best[0]:
        raise InputError(f"{name} has such a table on several sheets: {titles}. Save each as its own file.")
    start = headers[titles[0]][1]
    text = [[_cell_text(cell) for cell in row] for row in rows[titles[0]][start:]]
    return _from_grid(name, pd.DataFrame(text, dtype=TEXT), start, "row")


def _limit_workbook(name: str, archive: zipfile.ZipFile) -> None:
    """The parser fills the rectangle up to a sheet's last cell, and ends the process if it cannot."""
    _limit(name, sum(member.file_size for member in archive.infolist()), MAX_BYTES, "bytes once unpacked")
    cells = 0
    for member in archive.namelist():
        # An empty cell that is only formatted closes its own tag, and takes no room.
        places = re.findall(rb"\sr=[\"']([A-Z]{1,9})([0-9]{1,9})[\"'][^<>/]{0,99}>", archive.read(member))
        letters = max({letters for letters, _ in places}, key=lambda text: (len(text), text), default=b"")
        width = reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)
        cells += width * max((int(row) for _, row in places), default=0)
    _limit(name, cells, MAX_WORKBOOK_CELLS, "cells in a workbook")


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _parse_parquet(name: str, content: bytes) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        # Without threads, which can abort a process that exits while they hold Python's bytes.
        file = parquet.ParquetFile(pyarrow.BufferReader(content))
        _limit_shape(name, file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _limit(name, sum(group.total_byte_size for group in groups), MAX_BYTES, "bytes once unpacked")
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        # Text stays as codes until its full size is known: one long value can stand in every row.
        coded = parquet.ParquetFile(pyarrow.BufferReader(content), read_dictionary=texts).read(
            use_threads=False
        )
        chunks = (c for column in coded.columns for c in column.chunks if pyarrow.types.is_dictionary(c.type))
        lengths = (compute.binary_length(c.dictionary).take(c.indices) for c in chunks)
        sizes = (compute.sum(length).as_py() or 0 for length in lengths)
        _limit(name, sum(sizes), MAX_BYTES, "bytes once unpacked")
        return file.read(use_threads=False).to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name} is not a readable Parquet file ({error}).") from error


def _from_grid(name: str, grid: pd.DataFrame, lines_above: int, unit: str) -> Table:
    """A table from text cells whose first row is the header."""
    columns = [compute.utf8_trim_whitespace(pyarrow.array(column.array)) for _, column in grid.items()]
    filled = np.array([compute.not_equal(column, "") for column in columns], bool)
    if not filled.any():
        raise InputError(f"{name} is empty.")
    is_filled = filled.max(axis=0)
    header = [column[is_filled.argmax()].as_py() for column in columns]
    # Files joined end to end repeat their header.
    is_other = np.array(list(map(compute.not_equal, columns, header, strict=True)), bool).max(axis=0)
    if not (rows := np.flatnonzero(is_filled & is_other)).size:
        raise InputError(f"{name} has a header but no rows.")
    header[0] = header[0] or UNNAMED
    named = [index for index, title in enumerate(header) if title]
    cells = pd.DataFrame({i: from_arrow(columns[i].take(rows)) for i in named}, rows + lines_above + 1)
    cells.columns = pd.Index([header[index] for index in named])
    table = Table(name, cells, unit)
    beyond = filled[named[-1] + 1 :, rows].any(axis=0)
    table.flag(beyond, "more cells than the header (an unquoted decimal comma?)")
    table.raise_faults()
    return table


def _from_frame(name: str, frame: pd.DataFrame) -> Table:
    _limit_shape(name, *frame.shape)
    named_index = any(level is not None and level not in frame.columns for level in frame.index.names)
    if frame.index.names == [None] and is_string_dtype(frame.index):
        frame, named_index = frame.rename_axis(UNNAMED), True
    if isinstance(frame.columns, pd.MultiIndex):
        frame = frame.set_axis(["_".join(filter(None, map(str, levels))) for levels in frame.columns], axis=1)
    frame = frame.reset_index(drop=not named_index, allow_duplicates=True).rename(columns=str)
    frame = frame.set_axis(frame.index + 1).dropna(how="all")
    if frame.empty:
        raise InputError(f"{name} has no rows.")
    return Table(name, frame, "row")
