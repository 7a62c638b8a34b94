"""From what a user names to the tables of one model. Nothing in a folder is passed over unnamed."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.reading import TABLE_ENDINGS, TableSource, read_table
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.columns import SCORE_WORDS
from ddicoco_bench.predictions.tracks import TRACKS
from ddicoco_bench.progress import tell

PredictionSource = TableSource | Sequence[TableSource]


def as_list(given: object) -> list[Any]:
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str | bytes) else [given]


def list_sources(given: PredictionSource) -> tuple[list[TableSource], list[str]]:
    """The tables, with each folder's in its place, and notes on what was left out."""
    sources = as_list(given)
    folders = {Path(source).expanduser().resolve(): source for source in sources if _is_folder(source)}
    if len(folders) > 1:
        raise InputError(
            f"{some(folders.values())} are several folders, which are usually several models. Set them side "
            "by side with `ddicoco-bench compare` or `ddicoco-bench table`. If they are runs of one model, "
            "give their files."
        )
    tables: list[TableSource] = []
    notes: list[str] = []
    for source in sources:
        if _is_folder(source):
            files, passed_over = _in_folder(Path(source).expanduser())
            tables += files
            if passed_over:
                # A result is passed on, and a file may be named after a patient.
                tell(f"Not read, in {source}: {', '.join(passed_over)}.")
                notes.append(f"Not read, in the folder: {count(len(passed_over), 'other item')}.")
        else:
            tables.append(source)
    if not tables:
        raise InputError("No predictions were given.")
    return tables, notes


def open_predictions(source: TableSource, *named_columns: str | None) -> Table:
    return read_table(source, [*ID_COLUMNS, *SCORE_WORDS, *filter(None, named_columns)])


def select_rows(table: Table, where: Mapping[str, str]) -> Table:
    if not isinstance(where, Mapping):
        raise InputError(f"`where` maps columns to values, as in {{'model': 'a'}}; it is not {where!r}.")
    for name, value in where.items():
        cells = table.text(table.require(name))
        if not (chosen := cells == str(value)).any():
            raise InputError(
                f"{table.name} has no row whose {name} is {value!r}, only {some(cells.unique())}."
            )
        table = table.rows_at(chosen.to_numpy())
    return table


def _is_folder(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir()


def _in_folder(folder: Path) -> tuple[list[Path], list[str]]:
    entries = sorted(folder.glob("[!.~]*"))
    files = [path for path in entries if path.suffix[1:].lower() in TABLE_ENDINGS and not path.is_dir()]
    files = files or [path for path in entries if path.suffix == ".jsonl"]  # Beside tables, these are logs.
    if any(path.name == "predictions.csv" for path in files):
        # Our own folders keep other tables beside this one.
        files = [path for path in files if "pred" in path.stem.lower()]
    elif tracks := [folder / track for track in TRACKS if (folder / track / "predictions.csv").is_file()]:
        choices = " or ".join(shlex.quote(str(track)) for track in tracks)
        raise InputError(f"{folder} is a training run. Give one of its tracks: {choices}")
    if not files:
        inside = some(f"{path.name}/" for path in entries if path.is_dir())
        advice = f" Give one of its folders ({inside}), or their files." if inside else ""
        raise InputError(f"{folder} holds no predictions file ({', '.join(TABLE_ENDINGS)}).{advice}")
    return files, [f"{path.name}/" if path.is_dir() else path.name for path in entries if path not in files]
