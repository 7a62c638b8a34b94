"""Reading a model's predictions: the runs of all its files, on one track."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.choosing import ReadingOptions
from ddicoco_bench.predictions.file import PredictionFile, Run, Source, limit_runs
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.predictions.naming import model_name
from ddicoco_bench.predictions.sources import (
    PredictionSource,
    as_list,
    list_sources,
    open_predictions,
    select_rows,
)
from ddicoco_bench.predictions.tracks import SPLITS, check_splits, choose_track, fold_column
from ddicoco_bench.predictions.validation import with_validation
from ddicoco_bench.progress import tell


def read_predictions(
    sources: PredictionSource,
    benchmark: Benchmark,
    *,
    track: str | None = None,
    where: Mapping[str, str] | None = None,
    validation: PredictionSource | None = None,
    **keywords: Any,
) -> Predictions:
    """Read files, a folder of files or DataFrames. The other keywords are `ReadingOptions`."""
    options, (given, notes) = ReadingOptions(**keywords), list_sources(sources)
    tables = []
    for source in given:
        whole = open_predictions(source, options.id_column, options.score_column)
        tables.append(select_rows(whole, where or {}))
        check_splits(whole, tables[-1], track)
    track, files = choose_track(tables, track), []
    for table in tables:
        files.append(PredictionFile(table, benchmark, options, by_split=track == SPLITS))
        limit_runs(sum(len(file.runs) for file in files), benchmark)

    runs = [run for file in files for run in file.runs]
    if len({run.thresholds is None for run in runs}) > 1:
        raise InputError("Only some of the files have a threshold column. Give it to all, or to none.")
    other_sources: list[Source] = []
    if track == "finetune":
        benchmark = _with_their_folds(benchmark, files)
        runs = _joined_folds(runs) if _are_folds(runs) else runs
    if validation is not None:
        others = [open_predictions(source, options.id_column) for source in list_sources(validation)[0]]
        others = [select_rows(table, _applicable(where or {}, table)) for table in others]
        runs, other_sources = with_validation(runs, others, benchmark, track, options)
    runs = _distinct(runs, notes)
    if options.advice_on_gaps and track != SPLITS:
        _check_complete(runs, benchmark, options.advice_on_gaps)
    _raise_all([file.table for file in files])
    if track == SPLITS:
        benchmark, runs = _stacked(benchmark, runs)

    scores = np.array([run.scores for run in runs])
    if options.unanswered:
        scored = np.all([run.listed | (not options.allow_missing) for run in runs], axis=0)
    else:
        scored = ~np.isnan(scores).any(axis=0)
    if np.isnan(scores[:, scored]).all():
        raise InputError(
            "No image has a score in every run. If each has its own test set, pass --track splits."
        )
    own_thresholds = [run.thresholds[scored] for run in runs if run.thresholds is not None]
    return Predictions(
        benchmark,
        track,
        scored,
        scores[:, scored],
        tuple(file.source for file in files),
        name=" ".join([model_name(as_list(sources)), *(f"({k}={v})" for k, v in (where or {}).items())]),
        notes=tuple(dict.fromkeys([*options.notes, *notes, *benchmark.notes])),
        unanswered=options.unanswered,
        thresholds=np.array(own_thresholds) if own_thresholds else None,
        validation=tuple(run.validation for run in runs if run.validation is not None),
        validation_sources=tuple(other_sources),
    )


def _applicable(where: Mapping[str, str], table: Table) -> dict[str, str]:
    """`model=a` selects validation rows too, and `split=test` does not."""
    columns = {name: table.find(name) for name in where}
    return {
        name: where[name]
        for name, own in columns.items()
        if own and (table.text(own) == str(where[name])).any()
    }


def _distinct(runs: list[Run], notes: list[str]) -> list[Run]:
    """A copy of a run would pass for proof that training adds no noise."""
    if len(runs) == 1:
        return runs
    kept: dict[bytes, Run] = {}
    for run in runs:
        # By their order, since a run's probabilities and its logits are one run too.
        ranks = np.where(np.isnan(run.scores), -1, np.unique(run.scores, return_inverse=True)[1])
        if (first := kept.setdefault(ranks.tobytes(), run)) is not run:
            tell(f"Dropped a run, {run.name}, that repeats {first.name}.")
    if dropped := len(runs) - len(kept):
        notes.append(f"Dropped {count(dropped, 'run')} that another repeats.")
    return list(kept.values())


def _with_their_folds(benchmark: Benchmark, files: list[PredictionFile]) -> Benchmark:
    """The benchmark, under its former folds if the files have those. Any other folds are a fault."""
    for candidate in (benchmark, benchmark.as_formerly_split(("fold",))):
        if not any(file.other_folds(candidate).any() for file in files):
            return candidate
    for file in files:
        column = fold_column(file.table)
        problem = f"a {column} that is not the benchmark's (for your own folds, pass --track splits)"
        file.table.flag(file.other_folds(benchmark), problem, column)
    return benchmark


def _are_folds(runs: list[Run]) -> bool:
    """One file, or one seed, a fold: together they are one run."""
    return len(runs) > 1 and np.sum([run.listed for run in runs], axis=0).max() == 1


def _joined_folds(runs: list[Run]) -> list[Run]:
    own = [run.thresholds for run in runs if run.thresholds is not None]
    scores, listed = (
        np.fmax.reduce([run.scores for run in runs]),
        np.any([run.listed for run in runs], axis=0),
    )
    return [Run(runs[0].table, "", scores, np.asarray(listed), np.fmax.reduce(own) if own else None)]


def _stacked(benchmark: Benchmark, splits: Sequence[Run]) -> tuple[Benchmark, list[Run]]:
    """All the splits as the folds of one run. An image that several test stays one patient's."""
    stacked = benchmark.stacked([split.listed for split in splits])
    scores = np.concatenate([split.scores[split.listed] for split in splits])
    own = [split.thresholds[split.listed] for split in splits if split.thresholds is not None]
    others = [
        each.validation.assign(fold=fold) for fold, each in enumerate(splits) if each.validation is not None
    ]
    thresholds = np.concatenate(own) if own else None
    everyone = np.ones(len(scores), bool)
    return stacked, [
        Run(splits[0].table, "", scores, everyone, thresholds, pd.concat(others) if others else None)
    ]


def _check_complete(runs: Sequence[Run], benchmark: Benchmark, advice: list[str]) -> None:
    incomplete = [run for run in runs if not run.listed.all()]
    for run in incomplete:
        missing = benchmark.table["image_id"][~run.listed]
        run.table.faults.append(
            f"no row for {count(len(missing), 'image')}{run.words}: {some(missing, len(missing))}"
        )
    if incomplete:
        faults = incomplete[-1].table.faults
        own_splits = (
            ["if each run has its own test images, pass --track splits"] if len(incomplete) > 1 else []
        )
        faults[:] = [*(fault for fault in faults if fault not in advice), *advice, *own_splits]


def _raise_all(tables: list[Table]) -> None:
    messages = []
    for table in tables:
        try:
            table.raise_faults()
        except InputError as error:
            messages.append(str(error))
    if messages:
        raise InputError("\n".join(messages))
