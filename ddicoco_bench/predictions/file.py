"""One table of predictions, joined to a benchmark by id."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.choosing import ReadingOptions, choose_reading
from ddicoco_bench.predictions.id_column import choose_ids
from ddicoco_bench.predictions.readings import Reading
from ddicoco_bench.predictions.tracks import fold_column
from ddicoco_bench.stats.sample import Flags, Floats, Rows

MAX_RUNS = 200
MAX_SCORES = 50_000_000


@dataclass(frozen=True)
class Source:
    """Where scores came from, and which columns were read."""

    name: str = field(repr=False)  # Not serialised: equal files give equal results wherever they lie.
    id_column: str
    score_column: str
    sha256: str | None  # Of the file's bytes.


@dataclass(frozen=True, eq=False)
class Run:
    """Each array has one entry for every image of the benchmark."""

    table: Table
    seed: str  # Empty if the file has no such column.
    scores: Floats  # NaN where there is none.
    listed: Flags  # Whether the image has a row.
    thresholds: Floats | None = None  # From the file's own column.
    validation: pd.DataFrame | None = None  # Other images' `label`, `score` and `fold`, which is -1 for all.

    @property
    def words(self) -> str:
        return f" with seed {self.seed!r}" if self.seed else ""

    @property
    def name(self) -> str:
        return Path(self.table.name).name + self.words


class PredictionFile:
    """One table's runs. Faults of its rows are noted on the table, for the caller to raise."""

    def __init__(
        self, whole: Table, benchmark: Benchmark, options: ReadingOptions, *, by_split: bool
    ) -> None:
        """With `by_split`, each fold of each seed is a run of its own."""
        ids = choose_ids(whole, benchmark, options.id_column)
        whole.flag(ids.rows < 0, "an unknown id", ids.header)
        # A stray row, such as a total, must not change how the others are read.
        self.table = table = whole.rows_at(ids.rows >= 0) if whole.faults else whole
        table.faults, self.rows = whole.faults, ids.rows[ids.rows >= 0]
        runs, names, models = runs_of(table, by_split=by_split)
        limit_runs(len(names), benchmark)
        slots = pd.Series(runs * len(benchmark) + self.rows)
        is_repeated = slots.duplicated().to_numpy()
        if is_repeated.mean() >= 0.25:
            self._explain_repeats(slots, ids.header)

        reading = choose_reading(table, ids.header, benchmark.labels[self.rows], models, benchmark, options)
        self.source = Source(table.name, ids.header, reading.name, table.sha256)
        options.notes.extend([str(reading.split)] if reading.split else [])
        if is_repeated.any():  # A padded last batch repeats some rows exactly, which is harmless.
            distinct = pd.Series(reading.values).groupby(slots).transform("nunique", dropna=False)
            table.flag(distinct > 1, "a repeated id", ids.header)
            repeats = count(int(is_repeated.sum()), "repeated row")
            options.notes.append(f"Dropped {repeats} with the same id and score as another.")

        def by_run(values: Floats) -> Floats:
            spread = np.full((len(names), len(benchmark)), np.nan)
            spread[runs, self.rows] = values
            return spread

        scores, listed = by_run(reading.values), by_run(np.ones(len(table))) == 1
        thresholds = None if (own := self._thresholds(reading, models)) is None else by_run(own)
        self.runs = [
            Run(table, name, scores[run], listed[run], None if thresholds is None else thresholds[run])
            for run, name in enumerate(names)
        ]

    def other_folds(self, benchmark: Benchmark) -> Flags:
        """The rows that state another fold than the benchmark's. A whole file may count them from 1."""
        if (column := fold_column(self.table)) is None:
            return np.zeros(len(self.table), bool)
        offsets = self.table.numbers(column) - benchmark.table["fold"].to_numpy()[self.rows]
        return offsets != (1 if (offsets == 1).all() else 0)

    def _thresholds(self, reading: Reading, models: Rows) -> Floats | None:
        if (column := self.table.find("threshold")) is None:
            return None
        if not reading.is_on_files_scale:
            raise InputError(
                f"{self.table.name}: {column!r} cannot apply to {reading.name!r}. Drop that column."
            )
        values = self.table.numbers(column)
        finite = pd.Series(values).where(np.isfinite(values))
        stated = finite.groupby(models).transform("first").to_numpy()
        is_odd = np.isnan(stated) | (~np.isnan(values) & (values != stated))
        self.table.flag(is_odd, f"{column} is not one number for each run and fold", column)
        return stated

    def _explain_repeats(self, slots: pd.Series, id_column: str) -> None:
        """Several models in one file repeat every id: name the column that tells them apart."""
        for column in self.table.cells.columns.drop_duplicates(keep=False).drop(id_column):
            cells = self.table.text(column)
            names = cells.unique()
            pairs = pd.DataFrame({"slot": slots.to_numpy(), "name": cells.to_numpy()})
            if len(names) <= min(MAX_RUNS, len(cells) // 2) and not pairs.duplicated().any():
                if column == fold_column(self.table):
                    return
                raise InputError(
                    f"{self.table.name} holds several sets of predictions, told apart by {column!r}: "
                    f"{some(names)}. Pick one with --where {shlex.quote(f'{column}={names[0]}')}, or see "
                    f"them all with `ddicoco-bench table --split {shlex.quote(column)}`. If they are runs of "
                    "one model, name that column 'seed'."
                )


def runs_of(table: Table, *, by_split: bool) -> tuple[Rows, list[str], Rows]:
    """Each row's run, the runs' seeds, and a number for each row's model, which is one fold of a run."""
    seeds, names = _factorized(table, column := table.find("seed", "run"))
    table.flag((seeds == 0) & (names[0] == "" and len(names) > 1), f"an empty {column}")
    folds, fold_names = _factorized(table, fold_column(table))
    models = seeds * len(fold_names) + folds
    if not by_split:
        return seeds, names, models
    _, firsts, splits = np.unique(models, return_index=True, return_inverse=True)
    return splits, [names[seed] for seed in seeds[firsts]], models


def _factorized(table: Table, column: str | None) -> tuple[Rows, list[str]]:
    if column is None:
        return np.zeros(len(table), np.intp), [""]
    codes, names = table.text(column).factorize(sort=True)
    return codes, list(map(str, names))


def limit_runs(runs: int, benchmark: Benchmark) -> None:
    if runs > MAX_RUNS or runs * len(benchmark) > MAX_SCORES:
        raise InputError(
            f"{runs:,} runs are too many: the limits are {MAX_RUNS} runs and {MAX_SCORES:,} scores."
        )
