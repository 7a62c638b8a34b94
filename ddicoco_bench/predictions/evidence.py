"""Whether a reading accounts for a file's other columns."""

import numpy as np
import pandas as pd

from ddicoco_bench.predictions.columns import CONFIDENCE_WORDS, Column, Naming
from ddicoco_bench.predictions.readings import Reading, could_be_confidence
from ddicoco_bench.stats.sample import Floats, Rows

CLEAR_SIGNAL = 3  # In standard errors from chance.
MIN_POINTS_FOR_SHAPE = 10
LEAST_TOP_PROBABILITY = 0.02  # The top one of up to 50 classes has at least this.


class Evidence:
    """`labels` are the rows' true ones, NaN for unknown ids. `models` numbers each row's model."""

    def __init__(self, columns: list[Column], labels: Floats, models: Rows) -> None:
        self.columns, self._labels, self._models = columns, labels, models

    def objection(self, reading: Reading) -> str | None:
        """Why the file cannot be read this way without being told to."""
        for column in self.columns:
            is_other = column not in reading.columns
            if is_other and self._is_rival(reading, column) and not self.explains(reading, column):
                if column.classes or (column.is_answers and not reading.columns[0].is_answers):
                    return f"{column.header!r} is not a threshold of {reading.name!r}"
                return f"{reading.name!r} does not explain {column.header!r}"
        first = reading.columns[0]
        if first.words & CONFIDENCE_WORDS and could_be_confidence(first) and not reading.names_malignant:
            return f"{reading.name!r} may be the confidence in an answer"
        if reading.naming == Naming.NONE and first.is_whole and first.known.max() > 100:
            return f"{reading.name!r} looks like a count"
        is_guess = reading.naming < Naming.STRONG or first.names_benign
        if is_guess and self.is_backwards(reading):
            return f"{reading.name!r} is clearly higher for benign images"
        return None

    def is_backwards(self, reading: Reading) -> bool:
        return self._signal(reading.values) < -CLEAR_SIGNAL

    def is_better_truth(self, reading: Reading, column: Column) -> bool:
        """Whether the scores clearly predict a yes/no column, and better than they predict our labels."""
        if self.explains(reading, column):
            return False
        of_column = _association(reading.values, column.values)
        return abs(of_column) > max(CLEAR_SIGNAL, abs(self._signal(reading.values)))

    def explains(self, reading: Reading, column: Column) -> bool:
        """Whether the column follows from the reading, and so is no second prediction."""
        if column.is_constant:
            return reading.naming > Naming.NONE
        if column.classes:
            return self._explains_classes(reading, column)
        if column.is_answers:
            is_top_class = reading.top_answers is not None and (reading.top_answers == column.oriented).all()
            return bool(is_top_class) or _rises_with(column.oriented, reading.values, self._models)
        if reading.columns[0].is_answers:
            return False  # Graded values hold more than any answers do.
        if _rises_with(column.oriented, reading.values, self._models):
            return True
        is_surer = reading.naming > column.naming or (reading.names_malignant and not column.names_malignant)
        if is_surer and _rises_with(-column.oriented, reading.values, self._models):
            return True
        return _is_folded(column.values, reading.values)

    def _explains_classes(self, reading: Reading, column: Column) -> bool:
        if reading.names_malignant or reading.classes:
            return True
        if len(column.classes) == 2:
            # Which of two unknown names is malignant cannot be told, but their order can be checked.
            return any(_rises_with(sign * column.values, reading.values, self._models) for sign in (1, -1))
        first = reading.columns[0]
        is_no_confidence = first.is_probability and first.known.min() < LEAST_TOP_PROBABILITY
        return reading.naming >= Naming.STRONG and bool(is_no_confidence)

    def _is_rival(self, reading: Reading, column: Column) -> bool:
        """Whether the column could be the prediction in the reading's place."""
        if column.naming >= reading.naming:
            return True
        if column.classes:
            return column.naming >= Naming.STRONG or reading.naming < Naming.STRONG
        first = reading.columns[0]
        if column.naming and (column.is_answers or first.is_answers):
            return True
        if _is_folded(reading.values, column.values):
            return True
        if reading.naming == Naming.DOCUMENTED and not (first.is_answers or could_be_confidence(first)):
            return False
        own_signal = self._signal(reading.values)
        is_doubtful = first.is_answers or could_be_confidence(first) or own_signal < CLEAR_SIGNAL
        if not column.is_whole and (reading.naming == Naming.WEAK or (is_doubtful and column.is_probability)):
            return True
        return abs(self._signal(column.values)) > max(CLEAR_SIGNAL, own_signal)

    def _signal(self, values: Floats) -> float:
        return _association(values, self._labels)


def _association(values: Floats, labels: Floats) -> float:
    """Mann and Whitney's z, for the values against the labels."""
    known = np.isfinite(values) & np.isfinite(labels)
    ranks, labels = pd.Series(values[known]).rank().to_numpy(), labels[known]
    if not (known.any() and np.ptp(ranks) and np.ptp(labels)):
        return 0.0
    return float(np.corrcoef(ranks, labels)[0, 1] * np.sqrt(len(ranks) - 1))


def _rises_with(values: Floats, scores: Floats, models: Rows) -> bool:
    """Whether no model orders two images one way by the values, and the other way by the scores."""
    known = np.isfinite(values) & np.isfinite(scores)
    values, scores, models = values[known], scores[known], models[known]
    if not (known.any() and np.ptp(scores)):
        return False
    order = np.lexsort((values, scores, models))
    falls = np.diff(values[order]) < -_noise(values)
    return not (falls & (np.diff(models[order]) == 0)).any()


def _is_folded(values: Floats, scores: Floats) -> bool:
    """Whether the values turn once along the scores, as a confidence or an entropy does."""
    known = np.isfinite(values) & np.isfinite(scores)
    curve = pd.Series(values[known]).groupby(scores[known]).mean().to_numpy().astype(float)
    if len(np.unique(curve)) < MIN_POINTS_FOR_SHAPE:
        return False
    steps = np.diff(curve)
    directions = np.sign(steps[np.abs(steps) > _noise(curve)])
    return np.count_nonzero(np.diff(directions)) == 1


def _noise(values: Floats) -> float:
    """What single precision may do to values that are equal."""
    return 1e-6 * float(np.ptp(values))
