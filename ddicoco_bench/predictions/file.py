"""One table of predictions, joined to a benchmark by id."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.columns import NO_ANSWER_CODES, Column, read_columns
from ddicoco_bench.predictions.id_column import choose_ids
from ddicoco_bench.predictions.score_column import choose_scores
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


@dataclass(frozen=True, eq=False)
class Run:
    """Each array has one entry for every image of the benchmark."""

    table: Table
    seed: str  # In words, such as " with seed '3'"; empty if the file has no such column.
    scores: Floats  # NaN where there is none.
    listed: Flags  # Whether the image has a row.

    @property
    def name(self) -> str:
        return Path(self.table.name).name + self.seed


class PredictionFile:
    """One table's runs. Faults of its rows are noted on the table, for the caller to raise."""

    def __init__(
        self,
        table: Table,
        benchmark: Benchmark,
        *,
        id_column: str | None,
        score_column: str | None,
        malignant: Sequence[str],
        allow_missing: bool,
    ) -> None:
        self.table, self.benchmark = table, benchmark
        self.notes: list[str] = []
        ids = choose_ids(table, benchmark, id_column)
        self.rows, known = ids.rows, ids.rows >= 0
        seeds, seed_names = self._seeds()
        slots = pd.Series(seeds * len(benchmark) + self.rows)[known]
        self._explain_repeats(slots, ids.header)

        columns = read_columns(table, {ids.header}, benchmark.other_columns.columns)
        labels = np.where(known, benchmark.labels[self.rows], np.nan)
        reading = choose_scores(table, columns, labels, self._models(seeds), score_column, malignant)
        self.source = Source(table.name, ids.header, reading.name)

        table.flag(~known, "an unknown id", ids.header)
        self._check_repeats(slots, reading.values, ids.header)
        if not np.isfinite(reading.values).all():
            for column in reading.columns:
                self._check_cells(column, allow_missing)

        scores = np.full((len(seed_names), len(benchmark)), np.nan)
        listed = np.zeros(scores.shape, bool)
        places = seeds[known], self.rows[known]
        scores[places], listed[places] = reading.values[known], True
        self.runs = [Run(table, *parts) for parts in zip(seed_names, scores, listed, strict=True)]

    def other_folds(self, benchmark: Benchmark) -> Flags:
        """The rows that state another fold than the benchmark's."""
        if (column := fold_column(self.table)) is None:
            return np.zeros(len(self.table), bool)
        ours = benchmark.table["fold"].to_numpy()[self.rows]
        return (self.table.numbers(column) != ours) & (self.rows >= 0)

    def _seeds(self) -> tuple[Rows, list[str]]:
        if (column := self.table.find("seed", "run")) is None:
            return np.zeros(len(self.table), np.intp), [""]
        text = self.table.text(column)
        seeds, names = text.factorize(sort=True)
        limit_runs(len(names), self.benchmark)
        self.table.flag((text == "") & (len(names) > 1), f"an empty {column}")
        return seeds, [f" with {column} {name!r}" for name in names]

    def _models(self, seeds: Rows) -> Rows:
        """A number for each row's model, which may have a threshold of its own."""
        if (column := fold_column(self.table)) is None:
            return seeds
        folds, names = self.table.text(column).factorize()
        return seeds * len(names) + folds

    def _explain_repeats(self, slots: pd.Series, id_column: str) -> None:
        """Several models in one file repeat every id: name the column that tells them apart."""
        if slots.duplicated().mean() < 0.25:
            return
        for column in self.table.cells.columns.drop_duplicates(keep=False).drop(id_column):
            cells = self.table.text(column)[self.rows >= 0]
            names = cells.unique()
            pairs = pd.DataFrame({"slot": slots.to_numpy(), "name": cells.to_numpy()})
            if len(names) <= min(MAX_RUNS, len(cells) // 2) and not pairs.duplicated().any():
                raise InputError(
                    f"{self.table.name} holds several sets of predictions, told apart by {column!r}: "
                    f"{some(names)}. Pick one with --where {shlex.quote(f'{column}={names[0]}')}, or see "
                    f"them all with `ddicoco-bench table --split {shlex.quote(column)}`. If they are runs of "
                    "one model, name that column 'seed'."
                )

    def _check_repeats(self, slots: pd.Series, values: Floats, id_column: str) -> None:
        """A padded last batch repeats some rows exactly, which is harmless."""
        if not (repeats := int(slots.duplicated().sum())):
            return
        distinct = pd.Series(values).loc[slots.index].groupby(slots).transform("nunique", dropna=False)
        conflicts = (distinct > 1).reindex(range(len(self.table)), fill_value=False)
        self.table.flag(conflicts, "a repeated id", id_column)
        self.notes.append(f"Dropped {count(repeats, 'repeated row')} with the same id and score as another.")

    def _check_cells(self, column: Column, allow_missing: bool) -> None:
        table, header = self.table, column.header
        is_blank = (table.optional_text(header) == "").to_numpy()
        is_coded = np.isnan(column.values) & np.isin(table.numbers(header), NO_ANSWER_CODES)
        table.flag(np.isinf(column.values), f"an infinite {header}", header)
        table.flag(np.isnan(column.values) & ~is_blank & ~is_coded, f"a non-numeric {header}", header)
        if not allow_missing and (is_blank | is_coded).any():
            table.flag(is_blank, f"an empty {header}")
            table.flag(is_coded, f"a code for a missing {header}", header)
            table.faults.append("--allow-missing scores the rest")


def limit_runs(runs: int, benchmark: Benchmark) -> None:
    if runs > MAX_RUNS or runs * len(benchmark) > MAX_SCORES:
        raise InputError(
            f"{runs:,} runs are too many: the limits are {MAX_RUNS} runs and {MAX_SCORES:,} scores."
        )
