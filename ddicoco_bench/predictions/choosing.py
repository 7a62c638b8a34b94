"""From a table and the options that say how to read it, to its one reading."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.benchmark.vocabulary import Chosen, listed_names, malignant_option
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.table import Table, column_key
from ddicoco_bench.predictions.columns import NO_ANSWER_CODES, read_columns
from ddicoco_bench.predictions.layouts import Candidates
from ddicoco_bench.predictions.readings import Reading, as_it_stands, class_sets
from ddicoco_bench.predictions.truth import Truth
from ddicoco_bench.stats.sample import Flags, Rows

UNANSWERED_RULES = ("malignant", "benign")


@dataclass(frozen=True)
class ReadingOptions:
    id_column: str | None = None
    score_column: str | None = None
    malignant: Chosen = None
    unanswered: Literal["malignant", "benign"] | None = None
    allow_missing: bool | None = False  # None where the command has no such option.
    notes: list[str] = field(default_factory=list, init=False)  # On what was given and not used.

    def __post_init__(self) -> None:
        if self.score_column is not None and listed_names(self.malignant):
            raise InputError("Give --score-column or --malignant, not both.")
        if self.unanswered not in (None, *UNANSWERED_RULES):
            raise InputError(f"`unanswered` is 'malignant' or 'benign', not {self.unanswered!r}.")

    @property
    def advice_on_gaps(self) -> list[str]:
        """For images without a score. It is empty if the options already say what to do with them."""
        if self.unanswered or self.allow_missing:
            return []
        rest = "" if self.allow_missing is None else ", and --allow-missing scores the rest"
        return [f"--unanswered malignant or --unanswered benign says what such images are taken for{rest}"]


def choose_reading(
    table: Table, ids: str, labels: Flags, models: Rows, benchmark: Benchmark, options: ReadingOptions
) -> Reading:
    """`labels` are the true ones of the table's rows, and `models` numbers each row's run and fold."""
    columns = read_columns(table, {ids}, benchmark.other_columns.columns)
    in_sets = {column for each in class_sets(columns, options.malignant) for column in each}
    checks = [
        Truth(c, labels)
        for c in columns
        if not (c.is_graded or c in in_sets or c.header == options.score_column)
    ]
    scores = [column.values for column in columns if column.is_graded and column.is_plainly_named]
    truths = [each for each in checks if each.is_evident or any(map(each.belongs_to_other_rows, scores))]
    for truth in truths:
        truth.flag_differences(table)
    rest = [column for column in columns if all(column is not truth.column for truth in truths)]
    candidates = Candidates(table, rest, models, benchmark.diagnosis_labels)

    if options.score_column is not None:
        return _checked(table, candidates.named(options.score_column), options)
    if truths and not rest:
        return _only_labels(table, truths)
    try:
        reading = candidates.read(options.malignant)
    except InputError as error:
        table.raise_faults()  # They may be the cause.
        raise InputError(f"{error}{_by_true_classes(truths, [c.class_name for c in in_sets])}") from error
    for truth in () if table.faults else truths:
        truth.check(table.name, reading)
    if unused := [c.header for c in candidates.answers if c not in reading.columns and not c.classes]:
        options.notes.append(
            f"It is not judged at its own answers in {unused[0]!r}; --score-column takes those."
        )
    return _checked(table, reading, options)


def _only_labels(table: Table, truths: Sequence[Truth]) -> Reading:
    for truth in truths:
        if column_key(truth.column.header) == "score":
            return as_it_stands(truth.column)  # A caveat says that it equals the labels.
    column = truths[0].column
    advice = "" if column.classes else f" If it is a model's answer, pass {as_it_stands(column).option}"
    raise InputError(
        f"{table.name} has no prediction: {column.header!r} is the ground truth, or all but equal to "
        f"it.{advice}"
    )


def _by_true_classes(truths: Sequence[Truth], classes: Sequence[str]) -> str:
    for truth in truths:
        if truth.malignant_classes and set(truth.malignant_classes) <= set(classes):
            return f"\nBy its true labels: {malignant_option(truth.malignant_classes)}"
    return "\nIf those are not classes, name one column with --score-column." if classes else ""


def _checked(table: Table, reading: Reading, options: ReadingOptions) -> Reading:
    """Note the cells without a score. Blanks, codes and words are no answer; a broken number is a fault."""
    has_gaps = False
    for column in () if np.isfinite(reading.values).all() else reading.columns:
        header, lacks_score = column.header, np.isnan(reading.values if column.classes else column.values)
        has_digits = table.text(header).str.contains(r"\d").to_numpy(bool)
        is_broken = lacks_score & has_digits & ~np.isin(table.numbers(header), NO_ANSWER_CODES)
        table.flag(np.isinf(column.values), f"an infinite {header}", header)
        table.flag(is_broken & column.is_graded, f"a {header} that is not a number", header)
        if options.advice_on_gaps:
            is_unanswered = lacks_score & ~(is_broken & column.is_graded)
            table.flag(is_unanswered, f"no answer under {header!r}", header)
            has_gaps |= bool(is_unanswered.any())
    table.faults += options.advice_on_gaps if has_gaps else []
    return reading
