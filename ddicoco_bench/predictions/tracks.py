"""A file's track. One with signs of training on the benchmark is never taken for `ood`."""

from collections.abc import Sequence

import numpy as np

from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.table import Table, column_key, header_words
from ddicoco_bench.stats.sample import Flags

TRACKS = ("ood", "finetune")
HELD_OUT = "held_out_fold"
_TRAINING = ("train", "training", "trainset", "trainingset", "trainval")
_OTHER_SPLITS = ("", "test", "testing", "testset", "val", "valid", "validation", "dev", "eval", "holdout")
_FOLD_WORDS = {"fold", "kfold", "folds"}
_SPLIT_WORDS = {"split", "splits", "cv"}
_FILLERS = {"held", "out", "k", "id", "idx", "index", "number", "num", "no", "test", "val", "outer"}
_FOLD_NUMBER = r"(?i)(fold[ _-]?)?\d+"
_BOTH_TRACKS = (
    "Pass --track finetune if each image was scored by a model trained on the benchmark's other folds, or "
    "--track ood if the model saw none of its images."
)


def fold_column(table: Table) -> str | None:
    """`held_out_fold`, or else a column such as `fold` or `cv_fold`, or a `split` that holds numbers."""

    def holds_folds(header: str) -> bool:
        words = set(header_words(header)) - _FILLERS
        if not words or not words <= _FOLD_WORDS | _SPLIT_WORDS:
            return False
        return bool(words & _FOLD_WORDS) or bool(
            table.text(table.require(header)).str.fullmatch(_FOLD_NUMBER).all()
        )

    return table.find(HELD_OUT, *filter(holds_folds, table.cells.columns.drop_duplicates()))


def check_splits(whole: Table, selected: Table, track: str | None) -> None:
    """Refuse rows that the model was trained on. `selected` is what --where leaves of the file."""
    for header in whole.cells.columns.drop_duplicates(keep=False):
        if (training := _training_rows(whole, header)) is None or not training.any():
            continue
        if kept := int(whole.cells.index[training].isin(selected.cells.index).sum()):
            raise InputError(
                f"{whole.name}: {header!r} marks {count(kept, 'row')} as training images, whose scores test "
                f"nothing. Keep the held-out rows, as in --where {header}=test, and give --track. If the "
                "model saw none of these images, drop the column."
            )
        if track is None and not whole.find(HELD_OUT):
            raise InputError(f"{whole.name}: {header!r} marks some images as training images. {_BOTH_TRACKS}")


def _training_rows(table: Table, header: str) -> Flags | None:
    first_cell = column_key(table.cells[header].iloc[0])
    if column_key(header).removeprefix("is").removeprefix("in") in _TRAINING:
        return table.answers(header) == 1
    if first_cell not in (*_TRAINING, *_OTHER_SPLITS) and "split" not in header_words(header):
        return None
    codes, names = table.text(header).factorize()
    return np.isin(list(map(column_key, names)), _TRAINING)[codes]


def choose_track(tables: Sequence[Table], asked: str | None) -> str:
    marked = [table.name for table in tables if table.find(HELD_OUT)]
    if marked and asked == "ood":
        raise InputError(f"{marked[0]} has a {HELD_OUT} column, so its track is finetune, not ood.")
    if marked and len(marked) < len(tables) and asked is None:
        raise InputError(f"Only some files have a {HELD_OUT} column ({some(marked)}): tracks cannot mix.")
    if marked or asked:
        return asked or "finetune"
    for table in tables:
        if column := fold_column(table):
            raise InputError(
                f"{table.name} has a {column!r} column, as cross-validation writes. {_BOTH_TRACKS}"
            )
    return "ood"
