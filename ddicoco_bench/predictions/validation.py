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
from ddicoco_bench.predictions.tracks import SPLITS, fold_column

TRUTH_COLUMNS = ("y_true", "true_label", "ground_truth", "truth", "gt", *LABEL_COLUMNS)
EVERY_FOLD = -1


def with_validation(
    runs: Sequence[Run], tables: Sequence[Table], benchmark: Benchmark, track: str, options: ReadingOptions
) -> tuple[list[Run], list[Source]]:
    """Runs are paired with their validation scores in order, and their seeds must not differ."""
    read = [_read(table, benchmark, track, options) for table in tables]
    parts = [
        (source.name, rows["seed"].iloc[0], rows)
        for source, frame in read
        for _, rows in frame.groupby("run")
    ]
    if len(parts) != len(runs) or any(
        run.seed and seed and run.seed != seed for run, (_, seed, _) in zip(runs, parts, strict=True)
    ):
        raise InputError(
            f"The predictions have {count(len(runs), 'run')}, and --validation has {len(parts)}. Each run "
            "needs its own scores, under the same seed or in files of the same order."
        )
    folds = benchmark.table["fold"].to_numpy()
    for run, (name, _, rows) in zip(runs, parts, strict=True):
        is_tested = (rows["row"] >= 0) & run.listed[rows["row"]]
        # A fold's model may be validated on the other folds, which it is not tested on.
        is_tested &= (rows["fold"] == EVERY_FOLD) | (rows["fold"] == folds[rows["row"]])
        if is_tested.any():
            raise InputError(
                f"{name} shares {count(int(is_tested.sum()), 'image')} with the test set: "
                f"{some(rows['image_id'][is_tested])}. Take them out, or rename them if they are other "
                "images."
            )
    paired = [replace(run, validation=rows) for run, (_, _, rows) in zip(runs, parts, strict=True)]
    return paired, [source for source, _ in read]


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
    table.raise_faults()
    rows = pd.DataFrame(
        {"image_id": table.text(ids).array, "label": labels, "score": reading.values, "fold": folds}
    )
    rows = rows.assign(run=runs, seed=np.array(names)[runs], row=find_rows(benchmark.table, table.text(ids)))
    if options.unanswered:
        rows["score"] = rows["score"].fillna(np.inf if options.unanswered == "malignant" else -np.inf)
    return Source(table.name, ids, reading.name, table.sha256), rows.dropna(subset="score")
