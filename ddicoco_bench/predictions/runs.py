"""A model's predictions: the runs of all its files, on one track."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.reading import TABLE_ENDINGS, TableSource, read_table
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.file import PredictionFile, Source, limit_runs
from ddicoco_bench.predictions.score_column import SCORE_WORDS
from ddicoco_bench.stats.sample import Floats

PredictionSource = TableSource | Sequence[TableSource]
TRACKS = ("ood", "finetune")


@dataclass(frozen=True, eq=False)
class Predictions:
    benchmark: Benchmark
    track: str
    scored: NDArray[np.bool_]  # The benchmark's images that every run scores.
    runs: Floats  # Runs by scored images.
    sources: tuple[Source, ...]

    @property
    def is_answers(self) -> bool:
        """Whether these are yes/no answers rather than graded scores."""
        return bool(((self.runs == 0) | (self.runs == 1)).all())

    def to_frame(self) -> pd.DataFrame:
        """As a predictions file, with runs numbered from 0."""
        table = self.benchmark.table[self.scored]
        return pd.concat(
            [prediction_rows(table, scores, seed, self.track) for seed, scores in enumerate(self.runs)],
            ignore_index=True,
        )


def prediction_rows(table: pd.DataFrame, scores: Floats, seed: int, track: str) -> pd.DataFrame:
    """One run's rows of a predictions file, for some rows of a benchmark table."""
    rows = pd.DataFrame({"image_id": table["image_id"], "score": scores, "seed": seed})
    return rows.assign(held_out_fold=table["fold"]) if track == "finetune" else rows


def read_predictions(
    sources: PredictionSource,
    benchmark: Benchmark,
    *,
    track: str | None = None,
    allow_missing: bool = False,
    id_column: str | None = None,
    score_column: str | None = None,
    where: Mapping[str, str] | None = None,
) -> Predictions:
    """Read files, folders of files or DataFrames. All their faults are raised together."""
    if track not in (None, *TRACKS):
        raise InputError(f"The track is 'ood' or 'finetune', not {track!r}.")
    expected = [*ID_COLUMNS, *SCORE_WORDS, *filter(None, (id_column, score_column))]
    files: list[PredictionFile] = []
    for source in _expand(sources):
        table = _select(read_table(source, expected), where or {})
        files.append(PredictionFile(table, benchmark, id_column, score_column, allow_missing))
        limit_runs(sum(len(file.runs) for file in files), benchmark)
    track = _track(files, track)
    runs = [(file, name, scores) for file in files for name, scores in file.runs.items()]
    present = np.array([file.listed[name] for file, name, _ in runs])
    if track == "finetune":
        for file in files:
            file.check_folds()
        if len(runs) > 1 and present.sum(axis=0).max() == 1:
            # One file, or one seed, a fold: together they are one run.
            runs = [(files[0], "", np.fmax.reduce([scores for _, _, scores in runs]))]
            present = present.max(axis=0, keepdims=True)
    for (file, name, _), listed in zip(runs, present, strict=True):
        if not (allow_missing or listed.all()):
            missing = benchmark.table["image_id"][~listed]
            file.table.faults.append(
                f"no row for {count(len(missing), 'image')}{name}: {some(missing, len(missing))}. "
                "--allow-missing scores the rest"
            )
    _raise_all([file.table for file in files])
    scores = np.array([scores for _, _, scores in runs])
    if not (scored := ~np.isnan(scores).any(axis=0)).any():
        raise InputError("No image has a score in every run.")
    return Predictions(benchmark, track, scored, scores[:, scored], tuple(file.source for file in files))


def _expand(sources: PredictionSource) -> list[TableSource]:
    expanded: list[TableSource] = []
    for source in [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else sources:
        if isinstance(source, pd.DataFrame) or not (folder := Path(source).expanduser()).is_dir():
            expanded.append(source)
            continue
        files = [path for path in sorted(folder.glob("[!.~]*")) if path.suffix[1:].lower() in TABLE_ENDINGS]
        if not files:
            raise InputError(f"{folder} holds no predictions file ({', '.join(TABLE_ENDINGS)}).")
        # Our own folders keep other tables beside this one.
        expanded.extend([path for path in files if path.name == "predictions.csv"] or files)
    if not expanded:
        raise InputError("No predictions were given.")
    return expanded


def _select(table: Table, where: Mapping[str, str]) -> Table:
    for name, value in where.items():
        cells = table.text(table.require(name))
        if not (chosen := cells == str(value)).any():
            raise InputError(
                f"{table.name} has no row whose {name} is {value!r}, only {some(cells.unique())}."
            )
        table = Table(table.name, table.cells[chosen], table.unit)
    return table


def _track(files: list[PredictionFile], asked: str | None) -> str:
    marked = [file.table.name for file in files if file.table.find("held_out_fold")]
    if marked and asked == "ood":
        raise InputError(f"{marked[0]} has a held_out_fold column, so its track is finetune, not ood.")
    if marked and len(marked) < len(files) and asked is None:
        raise InputError(f"Only some files have a held_out_fold column ({some(marked)}): tracks cannot mix.")
    return "finetune" if marked else asked or "ood"


def _raise_all(tables: list[Table]) -> None:
    messages = []
    for table in tables:
        try:
            table.raise_faults()
        except InputError as error:
            messages.append(str(error))
    if messages:
        raise InputError("\n".join(messages))
