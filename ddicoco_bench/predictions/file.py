"""One table of predictions, joined to a benchmark by id."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.table import Benchmark, find_rows
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.table import UNNAMED, Table
from ddicoco_bench.predictions.score_column import choose_scores
from ddicoco_bench.stats.sample import Rows

MAX_RUNS = 200
MAX_SCORES = 50_000_000


@dataclass(frozen=True)
class Source:
    """Where scores came from, and which columns were read."""

    name: str = field(repr=False)  # Not serialised: equal files give equal results wherever they lie.
    id_column: str
    score_column: str


class PredictionFile:
    """One table's runs, each a score for every image of the benchmark and NaN where it has none."""

    def __init__(
        self,
        table: Table,
        benchmark: Benchmark,
        id_column: str | None,
        score_column: str | None,
        lenient: bool,
    ) -> None:
        self.table, self.benchmark = table, benchmark
        id_column, self.rows = _choose_ids(table, benchmark, id_column)
        known = self.rows >= 0
        if not known.any():
            example = table.text(id_column).iloc[0][:60]
            raise InputError(
                f"No {id_column!r} in {table.name}, such as {example!r}, is an image "
                f"of {benchmark.name}, such as {benchmark.table['image_id'].iloc[0]!r}. "
                "Check --benchmark and --id-column."
            )
        seeds, seed_names = self._seeds()
        slots = pd.Series(np.where(known, seeds * len(benchmark) + self.rows, -1))
        repeated = slots.duplicated(keep=False).to_numpy() & known
        labels = np.where(known, benchmark.labels[self.rows], np.nan)
        scores = choose_scores(table, labels, score_column, {id_column})
        if repeated.any():
            self._explain_repeats(slots[known], {id_column, *scores.columns})
        self.source = Source(table.name, id_column, scores.name)
        table.flag(~known, "an unknown id", id_column)
        table.flag(repeated, "a repeated id", id_column)
        for column in scores.columns if not np.isfinite(scores.values).all() else ():
            values = scores.values if len(scores.columns) == 1 else table.numbers(column)
            blank = (table.optional_text(column) == "").to_numpy()
            table.flag(blank & (not lenient), f"an empty {column}")
            table.flag(np.isinf(values), f"an infinite {column}", column)
            table.flag(np.isnan(values) & ~blank, f"a non-numeric {column}", column)
        runs = np.full((len(seed_names), len(benchmark)), np.nan)
        listed = np.zeros(runs.shape, bool)
        places = seeds[known], self.rows[known]
        runs[places], listed[places] = scores.values[known], True
        self.runs = dict(zip(seed_names, runs, strict=True))
        self.listed = dict(zip(seed_names, listed, strict=True))

    def _seeds(self) -> tuple[Rows, list[str]]:
        if (column := self.table.find("seed", "run")) is None:
            return np.zeros(len(self.table), np.intp), [""]
        text = self.table.text(column)
        seeds, names = text.factorize(sort=True)
        limit_runs(len(names), self.benchmark)
        self.table.flag((text == "") & (len(names) > 1), f"an empty {column}")
        return seeds, [f" with {column} {name!r}" for name in names]

    def _explain_repeats(self, slots: pd.Series, used: set[str]) -> None:
        """Several models in one file repeat every id: name the column that tells them apart."""
        if slots.duplicated().mean() < 0.25:
            return
        for column in self.table.cells.columns.drop_duplicates(keep=False).difference(list(used), sort=False):
            cells = self.table.text(column)[self.rows >= 0]
            names = cells.unique()
            pairs = pd.DataFrame({"slot": slots.to_numpy(), "name": cells.to_numpy()})
            if len(names) <= min(MAX_RUNS, len(cells) // 2) and not pairs.duplicated().any():
                raise InputError(
                    f"{self.table.name} holds several sets of predictions, told apart by {column!r}: "
                    f"{some(names)}. Pick one with --where {column}={names[0]}; or, if they are runs of one "
                    "model, name that column 'seed'."
                )

    def check_folds(self) -> None:
        if column := self.table.find("held_out_fold", "fold"):
            ours = self.benchmark.table["fold"].to_numpy()[self.rows]
            problem = f"a {column} that is not the benchmark's (`ddicoco-bench annotations` lists its folds)"
            self.table.flag((self.table.numbers(column) != ours) & (self.rows >= 0), problem, column)


def _choose_ids(table: Table, benchmark: Benchmark, chosen: str | None) -> tuple[str, Rows]:
    """The id column, and each of its cells' row in the benchmark."""
    columns = [table.require(chosen)] if chosen else [table.require(c) for c in table.find_all(*ID_COLUMNS)]
    # An unnamed column of plain numbers counts rows, and a join by position is never safe.
    if not columns and table.find(UNNAMED) and not table.text(UNNAMED).str.fullmatch(r"0|[1-9]\d*").all():
        columns = [UNNAMED]
    columns = columns or [table.require(*ID_COLUMNS, advice="Add a header, or name one with --id-column.")]
    rows = {column: find_rows(benchmark.table, table.text(column)) for column in columns}
    best = max(columns, key=lambda column: np.count_nonzero(rows[column] >= 0))
    for other in columns:
        if (rows[other] >= 0).mean() > 0.9 and (rows[other] != rows[best])[
            (rows[other] >= 0) & (rows[best] >= 0)
        ].any():
            is_counter = (np.diff(table.numbers(other)) == 1).all()
            if not is_counter or columns.index(other) < columns.index(best):
                raise InputError(
                    f"{table.name}: {best!r} and {other!r} name different images. Choose with --id-column."
                )
    return best, rows[best]


def limit_runs(runs: int, benchmark: Benchmark) -> None:
    if runs > MAX_RUNS or runs * len(benchmark) > MAX_SCORES:
        raise InputError(
            f"{runs:,} runs are too many: the limits are {MAX_RUNS} runs and {MAX_SCORES:,} scores."
        )
