"""The layouts that are read with no option. docs/files.md lists the same, and there are no others.

1. A column for each class, which sum to one or are logits.
2. A column of scores with a plain name, such as `score`, `y_prob` or `prob_benign`.
3. The only column of fractions, under any other name.
4. A column of yes/no answers: one with a plain name, or the only one.
5. A column of predicted classes.

The first that fits is taken, by the header and the kinds of value. How well a column predicts plays no part.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ddicoco_bench.benchmark.vocabulary import Chosen, hints_at, listed_names
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.table import Table, header_words
from ddicoco_bench.predictions.columns import (
    ANSWER_WORDS,
    CONFIDENCE_WORDS,
    LABEL_WORDS,
    SCORE_WORDS,
    Column,
    read_column,
)
from ddicoco_bench.predictions.readings import (
    Reading,
    as_it_stands,
    class_sets,
    confidence_readings,
    from_class_names,
    from_class_set,
    towards_malignant,
    turned,
)
from ddicoco_bench.stats.sample import Floats, Rows

MOST_OFFERS = 5


@dataclass(frozen=True, eq=False)
class Candidates:
    """A file's columns, without its true labels. `models` numbers the run and fold of each row."""

    table: Table
    columns: list[Column]
    models: Rows
    labelled: Mapping[str, bool]

    @property
    def answers(self) -> list[Column]:
        """The columns that hold a model's own calls."""
        return [
            column
            for column in self.columns
            if not column.is_graded
            and (column.side or column.classes or column.words & (ANSWER_WORDS | LABEL_WORDS))
        ]

    def named(self, name: str) -> Reading:
        """What --score-column asks for: a column as it stands, or a reading that a refusal offered."""
        if name not in self.table.cells.columns:
            for reading in (*map(turned, self.columns), *confidence_readings(self.columns)):
                if reading.name == name:
                    return reading
        return as_it_stands(read_column(self.table, self.table.require(name)))

    def read(self, chosen: Chosen) -> Reading:
        sets = class_sets(self.columns, chosen)
        classes = [column for column in self.columns if column.classes]
        if listed_names(chosen) and not (sets or classes):
            raise InputError(f"{self.table.name} has no classes, so --malignant would have no effect.")
        if listed_names(chosen) and not sets:
            return from_class_names(self.table.name, classes[0], chosen, self.labelled)
        if listed_names(chosen):
            return from_class_set(self.table.name, sets[0], chosen, self.labelled)
        readings = [from_class_set(self.table.name, each, None, self.labelled) for each in sets]

        rest = [column for column in self.columns if not any(column in each for each in sets)]
        graded = [column for column in rest if column.is_graded]
        yes_no = [column for column in rest if column.kind == "yes or no"]
        readings += [towards_malignant(column) for column in graded if column.is_plainly_named]
        for columns in (
            [column for column in graded if column.kind == "fractions"],
            [column for column in yes_no if column.is_plainly_named],
            yes_no,
            graded if len(self.table.cells.columns) == 2 else [],
        ):
            readings = readings or list(map(towards_malignant, columns))
        if not readings and len(classes) == 1:
            return from_class_names(self.table.name, classes[0], None, self.labelled)
        if doubt := self._doubt(readings):
            raise InputError(f"{self.table.name}: {doubt}.{self._offers(readings)}")
        return readings[0]

    def _doubt(self, readings: list[Reading]) -> str | None:
        if not readings:
            headers = self.table.cells.columns
            named = [header for header in headers if SCORE_WORDS.issuperset(header_words(header))]
            if named and not any(column.header == named[0] for column in self.columns):
                cell = self.table.text(named[0]).iloc[0][:40]
                return f"{named[0]!r} holds no number and no answer: its first cell is {cell!r}"
            return f"no column is named like 'score'; it has {some(map(repr, headers))}"
        first, column = readings[0], readings[0].columns[0]
        for other in readings[1:]:
            if not (first.split or column.is_plainly_named) or not self._rises_with(other.values, first):
                return f"the prediction could be {first.name!r} or {other.name!r}"
        if first.names_its_class:
            return None
        if not first.split and (column.words & CONFIDENCE_WORDS or _may_be_for_another_class(column)):
            return f"it is not clear which class a high {column.header!r} stands for"
        for answer in self.answers if column.is_graded else ():
            if not self._rises_with(self._calls(answer), first):
                return f"{answer.header!r} is neither the true labels nor a threshold of {first.name!r}"
        return None

    def _calls(self, answer: Column) -> Floats | None:
        if not answer.classes:
            return towards_malignant(answer).values
        with suppress(InputError):
            return from_class_names("", answer, None, self.labelled).values
        return None

    def _rises_with(self, values: Floats | None, reading: Reading) -> bool:
        """Whether no model orders two images one way by the values, and the other way by the reading."""
        if values is None:
            return False
        known = np.isfinite(values) & np.isfinite(reading.values)
        values, scores, models = values[known], reading.values[known], self.models[known]
        order = np.lexsort((values, scores, models))
        single_precision = 1e-6 * np.abs(values).max(initial=0)
        falls = np.diff(values[order]) < -single_precision
        return not (falls & (np.diff(models[order]) == 0)).any()

    def _offers(self, likely: Sequence[Reading]) -> str:
        whole = [column for column in self.columns if not (column.classes or np.isnan(column.values).any())]
        singles = [reading.columns[0] for reading in likely if not reading.split]
        offers = [
            *confidence_readings([*singles[:1], *(column for column in self.answers if not column.classes)]),
            *map(as_it_stands, singles[: MOST_OFFERS - 2]),
            *map(turned, singles[:1]),
            *map(towards_malignant, whole),
        ]
        options = list(dict.fromkeys(offer.option for offer in offers))[:MOST_OFFERS]
        return "\n  ".join([" Choose one of these, or name another column:", *options]) if options else ""


def _may_be_for_another_class(column: Column) -> bool:
    """As `score_0`, `prob_non_melanoma` and `prob_benign_mole` may."""
    is_other_number = column.class_name.isdigit() and column.class_name != "1"
    return is_other_number or column.side in ("disputed", "undecided") or hints_at(column.header, "benign")
