"""A file's own true labels. They are never graded, and they show whether its ids were read rightly."""

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.vocabulary import class_key, malignant_option
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.columns import SCORE_WORDS, TRUTH_WORDS, Column
from ddicoco_bench.predictions.readings import Reading, towards_malignant, turned
from ddicoco_bench.stats.auc import plain_auc
from ddicoco_bench.stats.sample import Flags, Floats

# Agreement with the labels beyond any model's on this task: a copy of them, perhaps with a few changed.
COPY_AGREEMENT = 0.95
CLEARLY_BETTER = 0.1  # In AUC.


class Truth:
    """A column of answers or classes, set against the benchmark's `labels` of the same rows."""

    def __init__(self, column: Column, labels: Flags) -> None:
        self.column, self._labels = column, labels
        is_known, theirs = np.isfinite(column.values), towards_malignant(column).values == 1
        self.malignant_classes: list[str] = []
        if column.classes:
            # Class names need not be understood: each must only keep to one side.
            shares = pd.Series(labels).groupby(column.values).mean()
            self.malignant_classes = [column.classes[int(code)] for code in shares.index[shares > 0.5]]
            theirs = np.isin(column.values, shares.index[shares > 0.5])
        self.is_inverse = np.mean((theirs != labels)[is_known]) >= COPY_AGREEMENT
        self._theirs = theirs ^ self.is_inverse
        self.differs = (self._theirs != labels) & is_known

    @property
    def is_evident(self) -> bool:
        """Whether it is named as the truth, or is a copy of it."""
        words = self.column.words
        if words & SCORE_WORDS or (self.column.classes and not words & TRUTH_WORDS):
            return not self.differs.any()
        return bool(words & TRUTH_WORDS) or float(self.differs.mean()) <= 1 - COPY_AGREEMENT

    def belongs_to_other_rows(self, scores: Floats) -> bool:
        """Whether it holds just as many cancers as ours, elsewhere, and the scores go with those."""
        if self.column.words & SCORE_WORDS or self._theirs.sum() != self._labels.sum():
            return False
        theirs, ours = (abs(plain_auc(each, scores) - 0.5) for each in (self._theirs, self._labels))
        return ours + CLEARLY_BETTER < theirs < 0.5  # At 0.5 it is a threshold of them: the model's answers.

    def flag_differences(self, table: Table) -> None:
        if self.differs.any():
            header = self.column.header
            table.flag(self.differs, f"its true labels ({header!r}) disagree with the benchmark's", header)
            table.faults.append(
                "its ids may not be the images that were scored, or this is another benchmark. "
                f"If {header!r} is something else, rename or drop it"
            )

    def check(self, subject: str, reading: Reading) -> None:
        """Refuse a reading that takes other classes for malignant than these labels do."""
        if split := reading.split:
            classes = self.column.classes or (("0", "1") if self.is_inverse else ())
            theirs = self.malignant_classes if self.column.classes else ["0"]
            read = set(map(class_key, [*split.malignant, *split.benign]))
            taken = [name for name in classes if class_key(name) in map(class_key, split.malignant)]
            if classes and read.issuperset(map(class_key, classes)) and taken != theirs:
                raise InputError(
                    f"{subject}: by {self.column.header!r} and the benchmark's labels, the malignant classes "
                    f"are not those that were read. Pass {malignant_option(theirs)}"
                )
        elif self.is_inverse and not reading.names_its_class:
            raise InputError(
                f"{subject}: {self.column.header!r} is 1 for benign images, so {reading.name!r} may be the "
                f"score for benign. Choose with {turned(reading.columns[0]).option} or {reading.option}"
            )
