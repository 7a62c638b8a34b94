"""Choosing a file's prediction: the one reading that explains every other column that could be one."""

from collections.abc import Sequence

import numpy as np

from ddicoco_bench.errors import SHOWN, InputError, some
from ddicoco_bench.files.table import Table
from ddicoco_bench.predictions.columns import Column, Naming, read_column
from ddicoco_bench.predictions.evidence import Evidence
from ddicoco_bench.predictions.readings import (
    Reading,
    as_it_stands,
    confidence_readings,
    from_named_classes,
    numbered_classes,
    plain_readings,
    turned,
)
from ddicoco_bench.predictions.truth import Truth, find_truths
from ddicoco_bench.stats.sample import Floats, Rows


def choose_scores(
    table: Table,
    columns: list[Column],
    labels: Floats,
    models: Rows,
    chosen: str | None,
    malignant: Sequence[str],
) -> Reading:
    """`labels` and `models` are as `Evidence` takes them. Labels that are not ours are a fault."""
    truths = _without_answers(find_truths(columns, labels), columns, labels, models)
    rest = [column for column in columns if all(column is not truth.column for truth in truths)]
    evidence = Evidence(rest, labels, models)
    if chosen is not None:
        reading = _named(table, columns, chosen)
    elif malignant:
        reading = from_named_classes(table.name, rest, malignant)
    elif not rest and (documented := [column for column in columns if column.naming == Naming.DOCUMENTED]):
        reading = as_it_stands(documented[0])  # The verdict warns that it equals the labels.
    else:
        reading = _explaining(table, evidence, truths)
    for truth in [*truths, *_unnamed_truths(evidence, reading, labels)]:
        if all(truth.column.header != column.header for column in reading.columns):
            truth.check(table, reading, is_chosen=chosen is not None)
    return reading


def _unnamed_truths(evidence: Evidence, reading: Reading, labels: Floats) -> list[Truth]:
    """Labels under any header, such as `biopsy`, which show that the ids are not those that were scored."""
    candidates = (
        Truth(column, labels) for column in evidence.columns if column.is_answers and not column.naming
    )
    return [
        truth
        for truth in candidates
        if truth.has_our_cancers_elsewhere and evidence.is_better_truth(reading, truth.column)
    ]


def _without_answers(truths: list[Truth], columns: list[Column], labels: Floats, models: Rows) -> list[Truth]:
    """An imperfect `label` is the model's answer, if it is a threshold of a score or stands alone."""
    if all(truth.is_named or truth.agreement == 1 for truth in truths):
        return truths
    evidence = Evidence(columns, labels, models)
    graded = [as_it_stands(column) for column in columns if not column.is_whole]
    others = [column for column in columns if all(column is not truth.column for truth in truths)]

    def is_answer(truth: Truth) -> bool:
        if truth.is_named or truth.agreement == 1 or truth.column.classes:
            return False
        is_all_there_is = not (others or truth.is_copy)
        return is_all_there_is or any(evidence.explains(reading, truth.column) for reading in graded)

    return [truth for truth in truths if not is_answer(truth)]


def _named(table: Table, columns: list[Column], name: str) -> Reading:
    """A column as it stands, or a reading that a refusal offered."""
    if name not in table.cells.columns:
        for reading in (*map(turned, columns), *plain_readings(columns), *confidence_readings(columns)):
            if reading.name == name:
                return reading
    return as_it_stands(read_column(table, table.require(name)))


def _explaining(table: Table, evidence: Evidence, truths: list[Truth]) -> Reading:
    readings = plain_readings(evidence.columns)
    if not readings:
        raise InputError(_no_scores(table, evidence.columns, truths))
    if len(readings) > 1:
        readings.sort(key=_preference, reverse=True)
    objections = []
    for reading in readings:
        if (objection := evidence.objection(reading)) is None:
            return reading
        objections.append(objection)
    raise InputError(_remaining(table, evidence, readings, objections[0], truths))


def _preference(reading: Reading) -> tuple[bool, bool, Naming, int, bool]:
    """Of readings that agree, the one that keeps most of the order."""
    first = reading.columns[0]
    is_documented, distinct = reading.naming == Naming.DOCUMENTED, len(np.unique(reading.values))
    return distinct > 2, is_documented, reading.naming, distinct, not first.names_benign


def _remaining(
    table: Table, evidence: Evidence, readings: list[Reading], objection: str, truths: list[Truth]
) -> str:
    columns = evidence.columns
    if numbers := numbered_classes(columns):
        by_labels = next((t.malignant_classes for t in truths if set(t.malignant_classes) & set(numbers)), [])
        advice = (
            f"By its true labels: --malignant {','.join(by_labels)}"
            if by_labels
            else "Pass --malignant A,B,C"
        )
        return (
            f"{table.name} has a column for each of the classes {some(numbers)}. Say which are malignant. "
            f"{advice}\nIf they are not classes, choose one with --score-column, as in {readings[0].option}"
        )
    readings = sorted(readings, key=lambda reading: (-reading.naming, columns.index(reading.columns[0])))
    for reading in readings[:SHOWN]:
        if len(reading.columns) == 1 and evidence.is_backwards(reading):
            column = reading.columns[0]
            readings.append(as_it_stands(column) if column.names_benign else turned(column))
    names = " or ".join(repr(reading.name) for reading in readings[:SHOWN])
    joint = "as" if len(readings) > 1 else "but"
    lines = [
        f"{table.name}: the prediction could be {names}, {joint} {objection}. Choose with --score-column:"
    ]
    lines += [f"  {reading.option}" for reading in [*confidence_readings(columns), *readings][:SHOWN]]
    if sum(not column.is_whole for column in columns) > 1:
        lines.append("If there is a column for each class, name the malignant ones: --malignant A,B,C")
    return "\n".join(lines)


def _no_scores(table: Table, classes: list[Column], truths: list[Truth]) -> str:
    if classes:
        return (
            f"{table.name}: {classes[0].header!r} holds classes ({some(classes[0].classes)}), not scores. "
            "Write them as 1 for malignant and 0 for benign. If they are grades that rise with risk, pass "
            f"{as_it_stands(classes[0]).option}"
        )
    if truths:
        column = truths[0].column
        return (
            f"{table.name} has no prediction: {column.header!r} is the ground truth, or all but equal to it. "
            f"If it really is a model's answer, pass {as_it_stands(column).option}"
        )
    headers = some(map(repr, table.cells.columns))
    return f"{table.name} has no column of numbers named like 'score'; it has {headers}. Pass --score-column."
