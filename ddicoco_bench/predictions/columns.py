"""A predictions file's columns: the kind of value that each holds, and what its header says."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ddicoco_bench.benchmark.columns import DIAGNOSIS_COLUMNS, TONE_COLUMNS
from ddicoco_bench.benchmark.table import PUBLIC_COLUMNS
from ddicoco_bench.benchmark.vocabulary import Side, side_of
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.table import UNNAMED, Table, column_key, header_words
from ddicoco_bench.stats.sample import Floats

ANSWER_WORDS = {
    "pred", "preds", "prediction", "predictions", "predicted", "yhat", "hat", "answer", "response",
    "decision",
}  # fmt: skip
LOGIT_WORDS = {"logit", "logits"}
GRADE_WORDS = {
    "score", "scores", "prob", "probs", "proba", "probability", "probabilities", "p", "output", "softmax",
    "sigmoid", *LOGIT_WORDS,
}  # fmt: skip
SCORE_WORDS = ANSWER_WORDS | GRADE_WORDS
CONFIDENCE_WORDS = {"confidence", "conf", "certainty"}
TRUTH_WORDS = {"true", "truth", "gt", "actual", "groundtruth", "ytrue", "gold", "target", "targets"}
LABEL_WORDS = {"label", "labels", "class", "y", *DIAGNOSIS_COLUMNS}
# These say what kind of number a column holds, and not of which class.
GENERIC_WORDS = {*SCORE_WORDS, *CONFIDENCE_WORDS, *LABEL_WORDS, "is", "of", "model", "log", "oof"}
NO_ANSWER_CODES = (-1, -9, -99, -999, -9999, 99, 999, 9999)
_BOOKKEEPING = {
    column_key(name)
    for name in (*ID_COLUMNS, *TONE_COLUMNS, *PUBLIC_COLUMNS, UNNAMED, "unnamed_var", "index", "seed", "run",
                 "held_out_fold", "schema", "correct", "is_correct", "loss", "epoch", "threshold", "age")
    if name not in LABEL_WORDS
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Column:
    header: str
    kind: Literal["fractions", "whole numbers", "yes or no", "classes"]
    values: Floats  # NaN where a cell has none. For classes, positions in `classes`.
    classes: tuple[str, ...] = ()
    spells_class: bool = False  # Its cells are "benign" and "malignant", whatever its header says.

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(header_words(self.header))

    @cached_property
    def class_name(self) -> str:
        return class_name(self.header)

    @cached_property
    def side(self) -> Side | None:
        """That of the class which a high value stands for, if it is named."""
        return "malignant" if self.spells_class else side_of(self.class_name)

    @property
    def is_graded(self) -> bool:
        return self.kind in ("fractions", "whole numbers")

    @property
    def is_plainly_named(self) -> bool:
        """As `y_prob`, `p_malignant` and `logit_1` are: by generic words, and at most one known class."""
        if self.side:
            return self.side in ("malignant", "benign")
        return bool(self.words & SCORE_WORDS) and self.class_name in ("", "1")

    @property
    def is_chances(self) -> bool:
        return not ((self.values < 0) | (self.values > 1)).any()


def class_name(header: str) -> str:
    """A header without the generic words at its ends: `3` of `probability_class_3`."""
    words = header_words(header)
    own = [place for place, word in enumerate(words) if word not in GENERIC_WORDS]
    return " ".join(words[own[0] : own[-1] + 1]) if own else ""


def read_columns(table: Table, taken: Collection[str], covariates: Collection[str]) -> list[Column]:
    """All that could be a prediction or a label. `covariates` are the headers of the benchmark's manifest."""
    columns, covariate_keys = [], set(map(column_key, covariates))
    for header in table.cells.columns:
        if header in taken or column_key(header) in _BOOKKEEPING:
            continue
        is_named = bool(set(header_words(header)) & (GENERIC_WORDS | TRUTH_WORDS) or side_of(header))
        if is_named or column_key(header) not in covariate_keys:
            column = read_column(table, table.require(header))
            column = _as_classes(table, column) or column
            if np.isfinite(column.values).any() and (is_named or not is_counter(column.values)):
                columns.append(column)
    return columns


def read_column(table: Table, header: str) -> Column:
    """Numbers, or yes and no as 1 and 0."""
    values = table.numbers(header)
    others = values[(values < 0) | (values > 1)]
    if 0 < others.size < len(values) and others[0] in NO_ANSWER_CODES and (others == others[0]).all():
        values = np.where(values == others[0], np.nan, values)
    known = values[np.isfinite(values)]
    if not np.isin(known, (0, 1)).all():
        return Column(header, "whole numbers" if (known == known.round()).all() else "fractions", values)
    if len(known) == len(values):
        return Column(header, "yes or no", values)
    spells_class = table.text(header).str.lower().isin(("benign", "malignant", "non-malignant")).any()
    return Column(header, "yes or no", table.answers(header), spells_class=bool(spells_class))


def is_counter(values: Floats) -> bool:
    """Whether the values count rows, perhaps starting again for each run."""
    return len(values) > 2 and bool(np.mean(np.diff(values) == 1) > 0.9)


def _as_classes(table: Table, column: Column) -> Column | None:
    """The column as one class name, or one class number, for each image."""
    is_headed_so = (
        column.words & (ANSWER_WORDS | LABEL_WORDS | TRUTH_WORDS) and not column.words & GRADE_WORDS
    )
    is_numbered = is_headed_so and column.kind == "whole numbers"
    is_unread = np.isnan(column.values)
    if not (is_numbered or (column.kind == "yes or no" and is_unread.any())):
        return None
    cells = table.optional_text(column.header)
    codes, classes = cells.mask(cells == "").factorize(sort=True)
    # Among yes and no, a word such as `melanoma` is a class, and one such as `ungradable` is no answer.
    sides = set(map(side_of, cells[is_unread].unique()[:1000]))
    if not (is_numbered or is_unread.all() or sides & {"malignant", "benign", "disputed"}):
        return None
    if not (is_headed_so or "malignant" in sides):
        return None
    return Column(column.header, "classes", np.where(codes < 0, np.nan, codes), tuple(classes))
