"""A file's track. One with signs of training on the benchmark is never taken for `ood`."""

import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.table import Table, column_key, header_words

TRACKS = ("ood", "finetune")  # Those of the board.
SPLITS = "splits"
HELD_OUT = "held_out_fold"
_TRAINING = ("train", "training", "trainset", "trainingset", "trainval")
_VALIDATION = ("val", "valid", "validation", "dev")
_TESTING = ("test", "testing", "testset", "eval", "holdout")
_FOLD_WORDS = {"fold", "kfold", "folds"}
_SPLIT_WORDS = {"split", "splits", "cv"}
_FILLERS = {"held", "out", "k", "id", "idx", "index", "number", "num", "no", "test", "val", "outer"}
_FOLD_NUMBER = r"(?i)(fold[ _-]?)?\d+"
_EACH_TRACK = (
    "Pass --track finetune if each image was scored by a model trained on the benchmark's other folds, "
    "--track splits if the splits are your own, or --track ood if the model saw none of its images."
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
    """Refuse rows that the model was trained or tuned on. `selected` is what --where leaves of the file."""
    for header in whole.cells.columns.drop_duplicates(keep=False):
        if (parts := _parts(whole, header)) is None:
            continue
        is_test, is_training = parts.isin(_TESTING), parts.isin(_TRAINING)
        # Out-of-fold scores are often all marked as validation, and are then the test set.
        is_seen = is_training | (parts.isin(_VALIDATION) & bool(is_test.any()))
        if kept := int(is_seen.loc[selected.cells.index].sum()):
            held_out = whole.text(header)[is_test if is_test.any() else ~is_seen]
            where = shlex.quote(f"{header}={held_out.iloc[0]}") if len(held_out) else ""
            advice = f"Keep the held-out rows with --where {where} --track splits. " if where else ""
            raise InputError(
                f"{whole.name}: {header!r} marks {count(kept, 'row')} as training or validation images, "
                f"whose scores test nothing. {advice}If the model saw none of these images, drop the column."
            )
        if track is None and is_seen.any() and not whole.find(HELD_OUT):
            raise InputError(f"{whole.name}: {header!r} marks some images as seen. {_EACH_TRACK}")


def _parts(table: Table, header: str) -> pd.Series | None:
    """Each row's part, such as `train`, if the column names them."""
    if column_key(header).removeprefix("is").removeprefix("in") in _TRAINING:
        return pd.Series(np.where(table.answers(header) == 1, "train", "test"), table.cells.index)
    first_cell = column_key(table.cells[header].iloc[0])
    if first_cell not in ("", *_TRAINING, *_VALIDATION, *_TESTING) and "split" not in header_words(header):
        return None
    codes, names = table.text(header).factorize()
    return pd.Series(np.array(list(map(column_key, names)))[codes], table.cells.index)


def choose_track(tables: Sequence[Table], asked: str | None) -> str:
    if asked not in (None, *TRACKS, SPLITS):
        raise InputError(f"The track is 'ood', 'finetune' or 'splits', not {asked!r}.")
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
                f"{table.name} has a {column!r} column, as cross-validation writes. {_EACH_TRACK}"
            )
    return "ood"
