"""Figures as SVG and PDF, and tables as CSV, Markdown and LaTeX, for use in a paper."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ddicoco_bench.errors import InputError, refuse_later_release
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.cache import sha256_of
from ddicoco_bench.files.outputs import Kind, signature
from ddicoco_bench.files.writing import csv_text
from ddicoco_bench.reporting.style import FIGURE, figure_bytes
from ddicoco_bench.reporting.text_table import TextTable, latex_table, markdown_table

TABLE = Kind.signed("table")
LISTING_FILE, LISTING_SCHEMA = ".ddicoco-export.json", 1


@dataclass(frozen=True)
class Export:
    path: Path
    kind: Kind
    content: str | bytes


def export_files(
    folder: Path,
    figures: Mapping[str, Figure],
    tables: Mapping[str, TextTable],
    numbers: Mapping[str, pd.DataFrame],
) -> list[Export]:
    """Every file, so that all can be checked before any is written."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Exports need a folder.")
    files = [
        Export(folder / f"{name}.{ending}", FIGURE, figure_bytes(figure, ending))
        for name, figure in figures.items()
        for ending in ("svg", "pdf")
    ]
    for name, table in tables.items():
        markdown = f"<!-- {signature(TABLE.name)} -->\n\n{markdown_table(table)}\n"
        files.append(Export(folder / f"{name}.tex", TABLE, latex_table(table, name)))
        files.append(Export(folder / f"{name}.md", TABLE, markdown))
    for name, frame in numbers.items():
        text = csv_text(frame)
        same_header = re.escape(text.partition("\n")[0])
        kind = Kind.with_header(TABLE.name, rf"{same_header}|.*,benchmark,(track,runs,)?complete,synthetic")
        files.append(Export(folder / f"{name}.csv", kind, text))
    return files


def write_exports(folder: Path, files: Sequence[Export]) -> None:
    """What an earlier export wrote is removed, unless it has since been changed or renamed."""
    listing = folder / LISTING_FILE
    earlier = _listed(listing) if listing.is_file() else {}
    for file in files:
        write_file(file.path, file.content)
    written = {file.path.name: sha256_of(file.path) for file in files}
    for path in folder.glob("*"):
        if path.name in earlier.keys() - written.keys() and sha256_of(path) == earlier[path.name]:
            path.unlink()
    write_file(listing, json.dumps({"schema": LISTING_SCHEMA, "files": written}, indent=1))


def _listed(listing: Path) -> dict[str, str]:
    """The SHA-256 of each file of the last export, by its name."""
    try:
        stored = json.loads(listing.read_bytes())
        schema, files = int(stored["schema"]), dict(stored["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{listing} is damaged. Delete it, with any exports that are out of date."
        ) from error
    refuse_later_release(listing, schema, LISTING_SCHEMA)
    return files
