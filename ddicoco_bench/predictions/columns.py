"""The columns of a predictions file that could be a prediction or a label, and what their headers say."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ddicoco_bench.benchmark.columns import BENIGN_CLASSES, DIAGNOSIS_COLUMNS, MALIGNANT_CLASSES, TONE_COLUMNS
from ddicoco_bench.benchmark.table import PUBLIC_COLUMNS
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.table import ANSWERS, UNNAMED, Table, column_key, header_words
from ddicoco_bench.stats.sample import Floats

ANSWER_WORDS = {
    "pred", "preds", "prediction", "predictions", "predicted", "yhat", "hat", "answer", "response",
    "decision",
}  # fmt: skip
GRADE_WORDS = {
    "score", "scores", "prob", "probs", "proba", "probability", "probabilities", "p", "logit", "logits",
    "output", "risk", "softmax", "sigmoid",
}  # fmt: skip
SCORE_WORDS = ANSWER_WORDS | GRADE_WORDS
CONFIDENCE_WORDS = {"confidence", "conf", "certainty"}
TRUTH_WORDS = {"true", "truth", "gt", "actual", "groundtruth", "ytrue", "gold", "target", "targets"}
LABEL_WORDS = {"label", "labels", "class", "y"}
# These say what kind of number a column holds, and not of which class.
GENERIC_WORDS = {*SCORE_WORDS, *CONFIDENCE_WORDS, *LABEL_WORDS, "is", "of", "model", "log"}
MALIGNANT_WORDS = {"malignant", "malignancy", "cancer", "positive", "pos", "melanoma", *MALIGNANT_CLASSES}
# Beside ISIC 2019's benign classes: its "none of these", and PAD-UFES-20's.
BENIGN_WORDS = {"benign", "negative", "neg", "nevus", *BENIGN_CLASSES, "unk", "ack", "nev", "sek"}
CLASS_WORDS = MALIGNANT_WORDS | BENIGN_WORDS
NO_ANSWER_CODES = (-1, -9, -99, -999, -9999, 99, 999, 9999)
MOST_CLASSES = 200
_BOOKKEEPING = {
    column_key(name)
    for name in (*ID_COLUMNS, *TONE_COLUMNS, *PUBLIC_COLUMNS, UNNAMED, "unnamed_var", "index", "seed", "run",
                 "held_out_fold", "schema", "correct", "is_correct", "loss", "epoch", "threshold", "age")
    if name not in ("label", *DIAGNOSIS_COLUMNS)
}  # fmt: skip


class Naming(IntEnum):
    """How surely a header says "this is the prediction"."""

    NONE = 0  # resnet50
    WEAK = 1  # family_risk, pred_entropy, confidence
    STRONG = 2  # y_prob, malignant
    DOCUMENTED = 3  # score


@dataclass(frozen=True, eq=False)
class Column:
    header: str
    values: Floats  # NaN where a cell has none. For a column of classes, positions in `classes`.
    classes: tuple[str, ...] = ()  # If it names one class an image, other than by yes and no.
    spells_class: bool = False  # Its cells are "benign" and "malignant", whatever its header says.

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_words(self.header))

    @cached_property
    def class_name(self) -> str:
        return class_name(self.header)

    @cached_property
    def known(self) -> Floats:
        return self.values[np.isfinite(self.values)]

    @cached_property
    def is_answers(self) -> bool:
        return not self.classes and bool(((self.known == 0) | (self.known == 1)).all())

    @cached_property
    def is_constant(self) -> bool:
        return not self.known.size or not np.ptp(self.known)

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.known == self.known.round()).all())

    @property
    def is_probability(self) -> bool:
        return bool(((self.known >= 0) & (self.known <= 1)).all())

    @property
    def names_malignant(self) -> bool:
        return self.spells_class or bool(self.words & MALIGNANT_WORDS)

    @property
    def names_benign(self) -> bool:
        is_class_zero = self.class_name == "0" and len(self.words) > 1
        return not self.names_malignant and (is_class_zero or bool(self.words & BENIGN_WORDS))

    @cached_property
    def oriented(self) -> Floats:
        """The values, turned so that higher means malignant as far as the header tells."""
        return 1 - self.values if self.names_benign else self.values

    @cached_property
    def naming(self) -> Naming:
        if column_key(self.header) == "score":
            return Naming.DOCUMENTED
        if self.spells_class:
            return Naming.STRONG
        if not self.words & (SCORE_WORDS | CONFIDENCE_WORDS | LABEL_WORDS | CLASS_WORDS):
            return Naming.NONE
        is_plain = self.words <= (GENERIC_WORDS - CONFIDENCE_WORDS - {"risk"}) | CLASS_WORDS | {"0", "1"}
        return Naming.STRONG if is_plain else Naming.WEAK


def class_name(header: str) -> str:
    """What is left of a header without the generic words: `3` of `probability_class_3`."""
    return "".join(word for word in _words(header) if word not in GENERIC_WORDS)


def read_columns(table: Table, taken: Collection[str], covariates: Collection[str]) -> list[Column]:
    """All that could be a prediction or a label. `covariates` are the headers of the benchmark's manifest."""
    columns, covariate_keys = [], set(map(column_key, covariates))
    for header in table.cells.columns:
        if header in taken or column_key(header) in _BOOKKEEPING:
            continue
        column = read_column(table, table.require(header))
        if column_key(header) in DIAGNOSIS_COLUMNS and len(column.known) < len(table) / 2:
            continue  # Names of diseases, which may be true or predicted, and settle nothing.
        column = _as_classes(table, column) or column
        is_named = column.naming or column.words & TRUTH_WORDS
        is_idle = column.is_constant or is_counter(column.values) or column_key(header) in covariate_keys
        if column.known.size and (is_named or not is_idle):
            columns.append(column)
    return columns


def read_column(table: Table, header: str) -> Column:
    """Numbers, or yes/no answers as 1 and 0."""
    values = table.numbers(header)
    if np.isnan(values).any() and Column(header, values).is_answers:
        spells_class = table.text(header).str.lower().isin(("benign", "malignant", "non-malignant")).any()
        answers = np.where(np.isnan(values), table.answers(header), values)
        return Column(header, answers, spells_class=bool(spells_class))
    others = values[(values < 0) | (values > 1)]
    if others.size and others[0] in NO_ANSWER_CODES and (others == others[0]).all():
        without_code = Column(header, np.where(values == others[0], np.nan, values))
        if not without_code.is_constant:
            return without_code
    return Column(header, values)


def is_counter(values: Floats) -> bool:
    """Whether the values count rows, perhaps starting again for each run."""
    return len(values) > 2 and bool(np.mean(np.diff(values) == 1) > 0.9)


def _words(header: str) -> list[str]:
    return re.sub(
        r"\b(non|not) ?(malignant|cancer|melanoma)", "benign", " ".join(header_words(header))
    ).split()


def _as_classes(table: Table, column: Column) -> Column | None:
    """The column as class names or class numbers, if it is that."""
    names_class = column.words & (ANSWER_WORDS | LABEL_WORDS | TRUTH_WORDS) and not column.words & GRADE_WORDS
    is_text = len(column.known) < len(table) / 2
    if not is_text and not (names_class and column.is_whole and not column.is_answers):
        return None
    cells = table.optional_text(column.header).str.lower()
    codes, classes = cells.mask(cells == "").factorize(sort=True)
    if is_text:
        unread = [name for name in classes if name not in ANSWERS]
        has_class_words = any(CLASS_WORDS.intersection(header_words(name)) for name in unread[:MOST_CLASSES])
        is_classes = len(column.known) < np.sum(codes >= 0) / 2 and (names_class or has_class_words)
    else:
        is_classes = 2 < len(classes) <= MOST_CLASSES or bool(column.words & TRUTH_WORDS)
    return Column(column.header, np.where(codes < 0, np.nan, codes), tuple(classes)) if is_classes else None
