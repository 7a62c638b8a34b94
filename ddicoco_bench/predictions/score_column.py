"""Which of a file's columns holds the prediction. The true labels tell it from a copy of themselves."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ddicoco_bench.benchmark.columns import BENIGN_CLASSES, MALIGNANT_CLASSES, TONE_COLUMNS
from ddicoco_bench.benchmark.table import PUBLIC_COLUMNS
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.table import UNNAMED, Table, column_key
from ddicoco_bench.stats.sample import Floats

SCORE_WORDS = (
    "score", "scores", "prob", "probs", "proba", "probability", "probabilities", "p", "pred", "preds",
    "prediction", "predictions", "predicted", "logit", "logits", "output", "risk", "confidence", "conf",
    "yhat", "hat", "answer", "softmax", "sigmoid",
)  # fmt: skip
_TRUTH_WORDS = {"true", "truth", "gt", "actual", "groundtruth", "ytrue", "gold"}
_LABEL_WORDS = {"label", "labels", "target", "class", "y", "malignant", "malignancy"}
_MALIGNANT_WORDS = {"malignant", "malignancy", "cancer", "positive", "pos", "1", *MALIGNANT_CLASSES}
_BENIGN_WORDS = {"benign", "negative", "neg", "0", *BENIGN_CLASSES}
_BOOKKEEPING = {
    column_key(name)
    for name in (*ID_COLUMNS, *TONE_COLUMNS, *PUBLIC_COLUMNS, UNNAMED, "unnamed_var", "index", "seed", "run",
                 "held_out_fold", "schema", "correct", "is_correct", "loss", "epoch", "threshold", "age")
    if name != "label"
}  # fmt: skip
# Agreement with the labels beyond any model's on this task: a copy of them, perhaps with a few changed.
_COPY_AGREEMENT = 0.95


@dataclass(frozen=True)
class Scores:
    name: str  # For the user: a header, or how several were combined.
    columns: tuple[str, ...]
    values: Floats


@dataclass(frozen=True)
class _Column(Scores):
    words: frozenset[str]
    is_answers: bool


def choose_scores(table: Table, labels: Floats, chosen: str | None, taken: set[str]) -> Scores:
    """The prediction in each row. `labels` are the rows' true ones, NaN for unknown ids."""
    if chosen is not None:
        return _read(table, table.require(chosen))
    headers = [h for h in table.cells.columns if h not in taken and column_key(h) not in _BOOKKEEPING]
    columns = [_read(table, table.require(header)) for header in headers]
    documented = [column for column in columns if column_key(column.name) == "score"]
    numeric = [column for column in columns if np.isfinite(column.values).any()]
    truths = [column for column in numeric if _is_truth(column, labels)]
    rest = [column for column in numeric if all(column is not truth for truth in truths)]
    if documented and not (rest and _is_truth(documented[0], labels)):
        return documented[0]
    graded = [column for column in rest if not column.is_answers]
    answers = [column for column in rest if column.is_answers]
    named_answers = [column for column in answers if column.words.intersection(SCORE_WORDS)]
    candidates = _from_classes(graded) or [c for c in graded if c.words & {*SCORE_WORDS, *_LABEL_WORDS}]
    if len(candidates) == 1 and named_answers and _is_confidence(candidates[0], named_answers[0]):
        candidates.append(named_answers[0])
    # Without a score by name, any other number might be one, and so might a yes/no column.
    candidates = candidates or [*named_answers] or [*graded, *(c for c in answers if c.words & _LABEL_WORDS)]
    if not candidates and len(rest) == 1 and not truths:
        candidates = [rest[0]]
    if not candidates:
        raise InputError(_no_scores(table, truths))
    if not all(_same_order(candidates[0].values, other.values) for other in candidates[1:]):
        names = " or ".join(repr(candidate.name) for candidate in candidates[:10])
        raise InputError(f"{table.name}: the prediction could be {names}. Choose with --score-column.")
    return candidates[0]


def _read(table: Table, header: str) -> _Column:
    values = table.numbers(header)
    if np.isnan(values).any() and not _is_graded(values):
        values = np.where(np.isnan(values), table.answers(header), values)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower()
    spaced = re.sub(r"(non|not)[\W_]*(malignant|cancer)", "benign", spaced)
    words = frozenset(re.findall(r"[a-z]+|[0-9]+", spaced))
    return _Column(header, (header,), values, words, not _is_graded(values))


def _is_graded(values: Floats) -> bool:
    return bool(((values != 0) & (values != 1) & ~np.isnan(values)).any())


def _is_truth(column: _Column, labels: Floats) -> bool:
    """Named as the truth, or the labels themselves in any two-valued code."""
    if column.words & _TRUTH_WORDS:
        return True
    if not column.is_answers and column.words.intersection(SCORE_WORDS):
        return False
    known = ~np.isnan(labels) & ~np.isnan(column.values)
    if not known.any():
        return False
    values = column.values[known]
    if not ((values == values.min()) | (values == values.max())).all():
        return False
    agreement = np.mean(
        (values > (values.min() + values.max()) / 2 if np.ptp(values) else values > 0) == labels[known]
    )
    return bool(
        max(agreement, 1 - agreement) >= (1 if column.words.intersection(SCORE_WORDS) else _COPY_AGREEMENT)
    )


def _from_classes(graded: list[_Column]) -> list[Scores]:
    """One reading for each family of columns with one column a class, such as `logit_0`, `logit_1`."""
    class_words = _MALIGNANT_WORDS | _BENIGN_WORDS
    families: dict[frozenset[str], list[_Column]] = {}
    for column in graded:
        if column.words & class_words:
            families.setdefault(column.words - class_words, []).append(column)
    readings = [
        _combine(
            [c for c in family if c.words & _MALIGNANT_WORDS], [c for c in family if c.words & _BENIGN_WORDS]
        )
        for family in families.values()
        if any(column.words & _BENIGN_WORDS for column in family)
    ]
    if not readings:
        return []
    used = {name for family in readings for reading in family for name in reading.columns}
    others = [
        c
        for c in graded
        if c.name not in used and c.words & {*SCORE_WORDS} and not c.words & {"confidence", "conf"}
    ]
    return [*(reading for family in readings for reading in family), *others]


def _combine(malignant: list[_Column], benign: list[_Column]) -> list[Scores]:
    names = tuple(column.name for column in (*malignant, *benign))
    plus, minus = (np.array([column.values for column in side]) for side in (malignant, benign))
    if not malignant:
        return [Scores(f"1 - {column.name}", names, 1 - column.values) for column in benign]
    both = np.vstack([plus, minus])
    if ((both < 0) | (both > 1)).any() and not np.allclose(np.nansum(both, axis=0), 100, atol=1):
        name = f"{', '.join(c.name for c in malignant)} against {', '.join(c.name for c in benign)} (logits)"
        with np.errstate(invalid="ignore"):
            return [Scores(name, names, np.logaddexp.reduce(plus) - np.logaddexp.reduce(minus))]
    total = both.sum(axis=0)
    total = total[np.isfinite(total)]
    if total.size == 0 or np.ptp(total) <= 0.03 * total.max():
        return [Scores(" + ".join(column.name for column in malignant), names, plus.sum(axis=0))]
    return [*malignant, *benign]  # Not shares of one whole, so not one model's classes.


def _is_confidence(scores: Scores, answers: _Column) -> bool:
    """Whether the scores may be the model's confidence in its answer, which is high for a sure "benign"."""
    yes, no = (scores.values[(answers.values == answer) & ~np.isnan(scores.values)] for answer in (1, 0))
    if not (yes.size and no.size) or yes.min() >= no.max():
        return False
    return "conf" in scores.name.lower() or bool(min(yes.min(), no.min()) >= 0.5)


def _same_order(first: Floats, second: Floats) -> bool:
    order: NDArray[np.intp] = np.lexsort((second, first))
    rises = [np.diff(values[order]) for values in (first, second)]
    return bool(np.array_equal(np.sign(rises[0]), np.sign(rises[1]), equal_nan=True))


def _no_scores(table: Table, truths: list[_Column]) -> str:
    if truths:
        name = truths[0].name
        return (
            f"{table.name} has no prediction: {name!r} is the ground truth, or all but equal to it. "
            f"If it really is a model's answer, pass --score-column {name}."
        )
    columns = some(map(repr, table.cells.columns))
    return f"{table.name} has no column of numbers named like 'score'; it has {columns}. Pass --score-column."
