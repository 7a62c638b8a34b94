"""A file's own true labels. They are never graded, and they show whether its ids were read rightly."""

import numpy as np
import pandas as pd

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.columns import GRADE_WORDS, SCORE_WORDS, TRUTH_WORDS, Column
from ddicoco_bench.predictions.readings import Reading, turned
from ddicoco_bench.stats.sample import Floats

# Agreement with the labels beyond any model's on this task: a copy of them, perhaps with a few changed.
COPY_AGREEMENT = 0.95


class Truth:
    """One column as the true labels. `labels` are the benchmark's for each row, NaN for unknown ids."""

    def __init__(self, column: Column, labels: Floats) -> None:
        self.column = column
        self._known = np.isfinite(labels) & np.isfinite(column.values)
        self._ours, theirs = labels[self._known], column.oriented[self._known]
        self.malignant_classes: list[str] = []
        if column.classes:
            # Class names need not be understood: each must only keep to one side.
            is_malignant = pd.Series(self._ours).groupby(column.values[self._known]).mean() > 0.5
            self.malignant_classes = [column.classes[int(code)] for code in is_malignant.index[is_malignant]]
            theirs = is_malignant.reindex(column.values[self._known]).to_numpy().astype(float)
        elif not column.is_answers and len(np.unique(theirs)) == 2:
            theirs = (theirs > theirs.min()).astype(float)
        self.is_inverse = len(theirs) > 0 and np.mean(theirs == 1 - self._ours) >= COPY_AGREEMENT
        self._theirs = 1 - theirs if self.is_inverse else theirs
        self.agreement = float(np.mean(self._theirs == self._ours)) if len(theirs) else 0.0

    @property
    def is_named(self) -> bool:
        words = self.column.words
        return bool(words & TRUTH_WORDS and not words & SCORE_WORDS)

    @property
    def is_copy(self) -> bool:
        if self.column.words & SCORE_WORDS:
            return self.agreement == 1 and not self.column.classes
        return self.agreement >= COPY_AGREEMENT

    @property
    def has_our_cancers_elsewhere(self) -> bool:
        """Whether it holds just as many cancers as we do, but in other rows."""
        return self.column.is_answers and self.agreement < 1 and self._theirs.sum() == self._ours.sum()

    @property
    def is_shuffled(self) -> bool:
        is_label = self.column.naming and not self.column.words & SCORE_WORDS
        return bool(is_label) and self.has_our_cancers_elsewhere

    def check(self, table: Table, reading: Reading, *, is_chosen: bool) -> None:
        """Note rows that contradict the benchmark, and refuse a reading that contradicts the column."""
        header, differs = self.column.header, np.zeros(len(table), bool)
        differs[self._known] = self._theirs != self._ours
        if differs.any():
            problem = f"its true labels ({header!r}) disagree with the benchmark's"
            table.flag(differs, problem, header)
            table.faults.append(
                "its ids may not be the images that were scored: check --id-column and --benchmark. "
                f"If {header!r} is something else, rename or drop it"
            )
        elif self.column.classes and set(self.column.classes) <= set(reading.classes):
            self._check_classes(table, reading, self.malignant_classes)
        elif self.is_inverse and set(reading.classes) == {"0", "1"}:
            self._check_classes(table, reading, ["0"])
        elif self.is_inverse and not (is_chosen or reading.names_malignant):
            raise InputError(
                f"{table.name}: {header!r} is 1 for benign images, so {reading.name!r} may be the score for "
                f"benign. Choose with {turned(reading.columns[0]).option} or {reading.option}"
            )

    def _check_classes(self, table: Table, reading: Reading, malignant: list[str]) -> None:
        seen = self.column.classes or tuple(reading.classes)
        if any(reading.classes[name] != (name in malignant) for name in seen):
            raise InputError(
                f"{table.name}: by {self.column.header!r} and the benchmark's labels, the malignant classes "
                f"are not those that were read. Pass --malignant {','.join(malignant)}"
            )


def find_truths(columns: list[Column], labels: Floats) -> list[Truth]:
    """The columns that are named as the truth, or that match it."""
    truths = []
    for column in columns:
        is_graded_score = column.words & GRADE_WORDS and not column.is_answers
        # With a class to every few rows, as in free text, any labels would match.
        if not is_graded_score and len(column.classes) <= max(len(labels) // 4, 2):
            truth = Truth(column, labels)
            if (truth.is_named and column.is_whole) or truth.is_copy or truth.is_shuffled:
                truths.append(truth)
    return truths
