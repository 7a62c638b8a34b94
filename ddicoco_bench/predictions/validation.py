"""A model's scores on other images, with their own labels, for fitting its thresholds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.columns import LABEL_COLUMNS, read_folds, read_labels
from ddicoco_bench.benchmark.table import Benchmark, find_rows
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.choosing import ReadingOptions, choose_reading
from ddicoco_bench.predictions.file import Run, Source, runs_of
from ddicoco_bench.predictions.tracks import HELD_OUT, SPLITS, fold_column
from ddicoco_bench.stats.auc import plain_auc
from ddicoco_bench.stats.sample import Floats

TRUTH_COLUMNS = ("y_true", "true_label", "ground_truth", "truth", "gt", *LABEL_COLUMNS)
EVERY_FOLD = -1


def with_validation(
    runs: Sequence[Run], tables: Sequence[Table], benchmark: Benchmark, track: str, options: ReadingOptions
) -> tuple[list[Run], list[Source]]:
    """Runs are paired with their validation scores in order, and their seeds must not differ."""
    read = [_read(table, benchmark, track, options) for table in tables]
    parts = [(source.name, rows) for source, frame in read for _, rows in frame.groupby("run")]
    stated_folds = [fold for _, rows in parts for fold in rows["fold"].unique()]
    if len(runs) == 1 and EVERY_FOLD not in stated_folds and len(set(stated_folds)) == len(stated_folds):
        parts = [(some(dict(parts)), pd.concat(rows for _, rows in parts))]  # One file a fold.
    pairs = list(zip(runs, parts, strict=False))
    seeds = [(run.seed, rows["seed"].iloc[0]) for run, (_, rows) in pairs]
    if len(parts) != len(runs) or any(ours and theirs and ours != theirs for ours, theirs in seeds):
        raise InputError(
            f"The predictions have {count(len(runs), 'run')}, and --validation has {len(parts)}. Each run "
            "needs its own scores, under the same seed or in files of the same order. Files of one fold each "
            f"need the column {HELD_OUT}."
        )
    for run, (name, rows) in pairs:
        _check_pair(run, name, rows, benchmark)
        if plain_auc(rows["label"].to_numpy(), rows["score"].to_numpy()) < 0.5:
            options.notes.append(
                "The validation scores rank backwards: check which of its labels is malignant."
            )
    return [replace(run, validation=rows) for run, (_, rows) in pairs], [source for source, _ in read]


def _check_pair(run: Run, name: str, rows: pd.DataFrame, benchmark: Benchmark) -> None:
    is_tested = (rows["row"] >= 0) & run.listed[rows["row"]]
    # A fold's model may be validated on the other folds, which it is not tested on.
    is_tested &= (rows["fold"] == EVERY_FOLD) | (
        rows["fold"] == benchmark.table["fold"].to_numpy()[rows["row"]]
    )
    if len(shared := rows["image_id"][is_tested]):
        raise InputError(
            f"{name} shares {count(len(shared), 'image')} with the test set: {some(shared)}. Take them out, "
            "or rename them if they are other images."
        )
    if _are_chances(run.scores) != _are_chances(rows["score"].to_numpy()):
        raise InputError(f"{name} and {run.name} are on different scales: only one has scores from 0 to 1.")


def _are_chances(scores: Floats) -> bool:
    known = scores[np.isfinite(scores)]
    return bool(((known >= 0) & (known <= 1)).all())


def _read(
    table: Table, benchmark: Benchmark, track: str, options: ReadingOptions
) -> tuple[Source, pd.DataFrame]:
    ids = table.require(*([options.id_column] if options.id_column else ID_COLUMNS))
    truth = table.require(*TRUTH_COLUMNS, advice="--validation needs true labels.")
    labels = read_labels(table, truth) == 1
    runs, names, models = runs_of(table, by_split=track == SPLITS)
    column = fold_column(table) if track == "finetune" else None
    folds = read_folds(table, column) if column else EVERY_FOLD
    table.raise_faults()
    reading = choose_reading(table, ids, labels, models, benchmark, replace(options))
    scores = pd.DataFrame({"id": table.text(ids).array, "model": models, "score": reading.values})
    conflicts = scores.groupby(["id", "model"])["score"].transform("nunique") > 1
    table.flag(conflicts, "a repeated id (of several models? --where picks one)", ids)
    table.raise_faults()
    rows = pd.DataFrame(
        {"image_id": table.text(ids).array, "label": labels, "score": reading.values, "fold": folds}
    )
    rows = rows.assign(run=runs, seed=np.array(names)[runs], row=find_rows(benchmark.table, table.text(ids)))
    if options.unanswered:
        rows["score"] = rows["score"].fillna(np.inf if options.unanswered == "malignant" else -np.inf)
    return Source(table.name, ids, reading.name, table.sha256), rows.dropna(subset="score")
