"""A model's predictions: the runs of all its files, on one track."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.outputs import Kind
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.files.table import Table, listed
from ddicoco_bench.predictions.columns import SCORE_WORDS
from ddicoco_bench.predictions.file import PredictionFile, Run, Source, limit_runs
from ddicoco_bench.predictions.models import model_name
from ddicoco_bench.predictions.sources import PredictionSource, as_list, list_sources
from ddicoco_bench.predictions.tracks import TRACKS, check_splits, choose_track, fold_column
from ddicoco_bench.progress import tell
from ddicoco_bench.stats.sample import Floats

PREDICTIONS = Kind.with_header("predictions file", "image_id,score,seed(,held_out_fold)?")


@dataclass(frozen=True, eq=False)
class Predictions:
    benchmark: Benchmark
    track: str
    scored: NDArray[np.bool_]  # The benchmark's images that every run scores.
    runs: Floats  # Runs by scored images.
    sources: tuple[Source, ...]
    name: str = ""
    notes: tuple[str, ...] = ()  # On what was given and not used.

    @property
    def is_answers(self) -> bool:
        """Whether these are yes/no answers rather than graded scores."""
        return bool(((self.runs == 0) | (self.runs == 1)).all())

    @property
    def files(self) -> list[Path]:
        """All that was read for these, which no output may replace."""
        return [*(Path(source.name) for source in self.sources), *self.benchmark.files]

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
    malignant: str | Sequence[str | int] = (),
    where: Mapping[str, str] | None = None,
) -> Predictions:
    """Read files, a folder of files or DataFrames. All their faults are raised together."""
    if track not in (None, *TRACKS):
        raise InputError(f"The track is 'ood' or 'finetune', not {track!r}.")
    if score_column is not None and listed(malignant):
        raise InputError("Give --score-column or --malignant, not both.")
    given, notes = list_sources(sources)
    files: list[PredictionFile] = []
    for source in given:
        whole = open_predictions(source, id_column, score_column)
        table = select_rows(whole, where or {})
        check_splits(whole, table, track)
        file = PredictionFile(
            table,
            benchmark,
            id_column=id_column,
            score_column=score_column,
            malignant=listed(malignant),
            allow_missing=allow_missing,
        )
        files.append(file)
        notes += file.notes
        limit_runs(sum(len(file.runs) for file in files), benchmark)

    track = choose_track([file.table for file in files], track)
    runs, copies = _distinct([run for file in files for run in file.runs])
    if track == "finetune":
        benchmark = _with_their_folds(benchmark, files)
        runs = _joined_folds(runs)
    for run in () if allow_missing else runs:
        _check_complete(run, benchmark)
    _raise_all([file.table for file in files])

    scores = np.array([run.scores for run in runs])
    if not (scored := ~np.isnan(scores).any(axis=0)).any():
        raise InputError("No image has a score in every run.")
    return Predictions(
        benchmark,
        track,
        scored,
        scores[:, scored],
        tuple(file.source for file in files),
        name=" ".join([model_name(as_list(sources)), *(f"({k}={v})" for k, v in (where or {}).items())]),
        notes=tuple(dict.fromkeys([*notes, *copies, *benchmark.notes])),
    )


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


def _distinct(runs: list[Run]) -> tuple[list[Run], list[str]]:
    """A copy of a run would pass for proof that training adds no noise. Returns notes on those dropped."""
    if len(runs) == 1:
        return runs, []
    kept: dict[bytes, Run] = {}
    for run in runs:
        # By their order, since a run's probabilities and its logits are one run too.
        ranks = np.where(np.isnan(run.scores), -1, np.unique(run.scores, return_inverse=True)[1])
        if (first := kept.setdefault(ranks.tobytes(), run)) is not run:
            tell(f"Dropped a run, {run.name}, that repeats {first.name}.")
    dropped = len(runs) - len(kept)
    return list(kept.values()), [f"Dropped {count(dropped, 'run')} that another repeats."] if dropped else []


def _with_their_folds(benchmark: Benchmark, files: list[PredictionFile]) -> Benchmark:
    """The benchmark, under its former folds if the files have those. Any other folds are a fault."""
    if not any(file.other_folds(benchmark).any() for file in files):
        return benchmark
    former = benchmark.as_formerly_split(("fold",))
    if not any(file.other_folds(former).any() for file in files):
        return former
    for file in files:
        column = fold_column(file.table)
        problem = f"a {column} that is not the benchmark's (`ddicoco-bench annotations` lists its folds)"
        file.table.flag(file.other_folds(benchmark), problem, column)
    return benchmark


def _joined_folds(runs: list[Run]) -> list[Run]:
    """One file, or one seed, a fold: together they are one run."""
    times_listed = np.sum([run.listed for run in runs], axis=0)
    if len(runs) == 1 or times_listed.max() > 1:
        return runs
    scores = np.fmax.reduce([run.scores for run in runs])
    return [replace(runs[0], seed="", scores=scores, listed=times_listed > 0)]


def _check_complete(run: Run, benchmark: Benchmark) -> None:
    if not run.listed.all():
        missing = benchmark.table["image_id"][~run.listed]
        run.table.faults.append(
            f"no row for {count(len(missing), 'image')}{run.seed}: {some(missing, len(missing))}. "
            "--allow-missing scores the rest"
        )


def _raise_all(tables: list[Table]) -> None:
    messages = []
    for table in tables:
        try:
            table.raise_faults()
        except InputError as error:
            messages.append(str(error))
    if messages:
        raise InputError("\n".join(messages))
