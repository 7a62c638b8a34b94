"""Several models: their names, and a long file split into them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.tracks import TRACKS

MAX_MODELS = 1_000


def model_name(sources: Sequence[object]) -> str:
    """From the paths that were given: `runs/a/ood/predictions.csv` is `a/ood`."""
    paths = [
        Path(source).expanduser().absolute() for source in sources if isinstance(source, str | os.PathLike)
    ]
    if not paths or paths[0].name == "-":
        return "Unnamed model"
    path = paths[0]
    if len(paths) > 1:
        return f"{path.stem} and {len(paths) - 1} more"
    if not path.is_dir() and path.stem != "predictions":
        return path.stem
    folder = path.resolve() if path.is_dir() else path.parent
    return f"{folder.parent.name}/{folder.name}" if folder.name in TRACKS else folder.name or path.stem


def by_name(named: Sequence[tuple[str, object]]) -> dict[str, object]:
    names = [name for name, _ in named]
    if not 0 < len(names) <= MAX_MODELS:
        raise InputError(f"A table takes 1 to {MAX_MODELS:,} models, not {len(names):,}.")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"Several models are named {some(map(repr, repeated))}. Name each one: NAME=FILE.")
    return dict(named)


def split_table(table: Table, column: str) -> list[tuple[str, object]]:
    """One table for each value of the column, in the file's order."""
    names = table.text(column := table.require(column))
    table.flag(names == "", f"an empty {column}")
    table.raise_faults()
    if names.nunique() > MAX_MODELS:
        raise InputError(f"{column!r} has {names.nunique():,} values; a table takes {MAX_MODELS:,} models.")
    rest = replace(table, cells=table.cells.drop(columns=column))
    rows = names.groupby(names).indices
    return [(name, rest.rows_at(rows[name])) for name in names.unique()]  # type: ignore[arg-type]
