"""The one table reader: delimited text, JSON Lines, .xlsx, Parquet, standard input, or a table in memory."""

import hashlib
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, BinaryIO, Protocol, runtime_checkable

import pandas as pd
import pyarrow
from pandas.api.types import is_string_dtype
from pyarrow import compute

from ddicoco_bench.errors import InputError, kind
from ddicoco_bench.files.delimited import parse_text
from ddicoco_bench.files.grid import HEADER_WITHIN, find_header, from_grid
from ddicoco_bench.files.limits import MAX_BYTES, MAX_WORKBOOK_CELLS, limit, limit_shape
from ddicoco_bench.files.table import UNNAMED, Table, column_key
from ddicoco_bench.files.text import to_arrow


@runtime_checkable
class HubDataset(Protocol):
    """A `datasets.Dataset`, known without importing that library."""

    features: Mapping[str, Any]

    def select_columns(self, column_names: list[str]) -> Any: ...

    def __len__(self) -> int: ...


TableSource = str | os.PathLike[str] | pd.DataFrame | pd.Series | Mapping[str, Any] | HubDataset | Table

TABLE_ENDINGS = ("csv", "tsv", "xlsx", "parquet")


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
    return parse_text(name, content, keys)


def _read_bytes(source: str | os.PathLike[str]) -> tuple[str, bytes]:
    name = "standard input" if source == "-" else os.fspath(source)
    try:
        if source == "-":
            content = _read_up_to_limit(name, sys.stdin.buffer)
        else:
            path = Path(source).expanduser()
            limit(name, path.stat().st_size, MAX_BYTES, "bytes")
            with path.open("rb") as file:
                content = _read_up_to_limit(name, file)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    return name, content


def _read_up_to_limit(name: str, stream: BinaryIO) -> bytes:
    """A pipe has no size to check first."""
    content = io.BytesIO()
    while content.write(stream.read(2**20)):
        limit(name, content.tell(), MAX_BYTES, "bytes")
    return content.getvalue()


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
    headers = {title: find_header(rows[title][:HEADER_WITHIN], keys) for title in rows}
    best = max(likeness for likeness, _ in headers.values())
    titles = [title for title in rows if headers[title][0] == best]
    if len(titles) > 1 and best[0]:
        raise InputError(f"{name} has such a table on several sheets: {titles}. Save each as its own file.")
    start = headers[titles[0]][1]
    text = [[_cell_text(cell) for cell in row] for row in rows[titles[0]][start:]]
    return from_grid(name, [to_arrow(column) for _, column in pd.DataFrame(text).items()], start, "row")


def _limit_workbook(name: str, archive: zipfile.ZipFile) -> None:
    """The parser fills the rectangle up to a sheet's last cell, and ends the process if it cannot."""
    limit(name, sum(member.file_size for member in archive.infolist()), MAX_BYTES, "bytes once unpacked")
    cells = 0
    for member in archive.namelist():
        # An empty cell that is only formatted closes its own tag, and takes no room.
        places = re.findall(rb"\sr=[\"']([A-Z]{1,9})([0-9]{1,9})[\"'][^<>/]{0,99}>", archive.read(member))
        letters = max({letters for letters, _ in places}, key=lambda text: (len(text), text), default=b"")
        width = reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)
        cells += width * max((int(row) for _, row in places), default=0)
    limit(name, cells, MAX_WORKBOOK_CELLS, "cells in a workbook")


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _parse_parquet(name: str, content: bytes) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        # Without threads, which can abort a process that exits while they hold Python's bytes.
        file = parquet.ParquetFile(pyarrow.BufferReader(content))
        limit_shape(name, file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limit(name, sum(group.total_byte_size for group in groups), MAX_BYTES, "bytes once unpacked")
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        # Text stays as codes until its full size is known: one long value can stand in every row.
        coded = parquet.ParquetFile(pyarrow.BufferReader(content), read_dictionary=texts).read(
            use_threads=False
        )
        chunks = (c for column in coded.columns for c in column.chunks if pyarrow.types.is_dictionary(c.type))
        lengths = (compute.binary_length(c.dictionary).take(c.indices) for c in chunks)
        sizes = (compute.sum(length).as_py() or 0 for length in lengths)
        limit(name, sum(sizes), MAX_BYTES, "bytes once unpacked")
        return file.read(use_threads=False).to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name} is not a readable Parquet file ({error}).") from error


def _from_frame(name: str, frame: pd.DataFrame) -> Table:
    limit_shape(name, *frame.shape)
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
