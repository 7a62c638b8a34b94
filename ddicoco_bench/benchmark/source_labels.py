"""The labels and diagnoses of a data set's own table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.vocabulary import (
    NAMES_SHOWN,
    Chosen,
    class_key,
    listed_names,
    side_of,
    split_classes,
)
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.table import UNKNOWNS, Table
from ddicoco_bench.files.text import TEXT


def one_hot_columns(table: Table, roles: Mapping[str, str], chosen: Chosen) -> list[str]:
    """One 0/1 column for each class, in a table that has its labels in no other form."""
    if "label" in roles or "diagnosis" in roles:
        return []
    headers = [
        header for header in table.cells.columns.drop_duplicates(keep=False) if header not in roles.values()
    ]
    marks = {header: own for header in headers if np.isin(own := table.answers(header), (0, 1)).all()}
    if len(marks) > 1 and (np.sum(list(marks.values()), axis=0) == 1).all():
        return list(marks)
    listed = set(map(class_key, listed_names(chosen, headers)))
    known = [header for header in marks if side_of(header) or class_key(header) in listed]
    return known if len(known) > 1 else []


def read_diagnoses(table: Table, roles: Mapping[str, str], classes: list[str]) -> pd.Series | None:
    if classes:
        marks = np.array([table.answers(name) for name in classes])
        table.flag(marks.sum(axis=0) != 1, f"not exactly one of {some(classes)} marked 1", roles["id"])
        names = pd.Series(np.array(classes)[marks.argmax(axis=0)], table.cells.index, TEXT)
    elif "diagnosis" in roles:
        names = table.optional_text(roles["diagnosis"])
    else:
        return None
    if "subtype" in roles:
        disputed = [name for name in names.unique() if side_of(name) == "disputed"]
        names = names.mask(names.isin(disputed), table.text(roles["subtype"]))
    return names.mask(names.str.lower().isin(UNKNOWNS), "")


def read_source_labels(
    table: Table, column: str | None, diagnoses: pd.Series | None, chosen: Chosen
) -> tuple[pd.Series, list[str]]:
    """1, 0 or NaN for each row, and sentences on which values became which."""
    own = None if column is None else table.optional_text(column).str.removesuffix(".0")
    if not (options := [cells for cells in (own, diagnoses) if cells is not None and (cells != "").any()]):
        raise InputError(
            f"{table.name} has no labels; its columns are {some(table.cells.columns)}. "
            "Name a column that holds them with --label-column or --diagnosis-column."
        )

    def listed_in(cells: pd.Series) -> int:
        names = cells.unique().tolist()
        return len(set(map(class_key, listed_names(chosen, names))) & set(map(class_key, names)))

    cells = max(options, key=listed_in)
    answers = Table(table.name, cells.to_frame("label")).answers("label")
    if not listed_names(chosen) and not np.isnan(answers[cells != ""]).any():
        labels = pd.Series(answers, cells.index)
    else:
        split = split_classes(table.name, sorted(set(cells) - {""}), chosen)
        labels = cells.map(dict.fromkeys(split.malignant, 1.0) | dict.fromkeys(split.benign, 0.0)).astype(
            float
        )

    def account(title: str, rows: pd.Series) -> str:
        names = sorted(set(cells[rows].replace("", "empty")))
        return f"{title} ({rows.sum():,}): {some(names, shown=NAMES_SHOWN) or 'none'}."

    sentences = [f"{account('Malignant', labels == 1)} {account('Benign', labels == 0)}"]
    sentences += [account("Left out, as neither", labels.isna())] if labels.isna().any() else []
    if diagnoses is not None and cells is not diagnoses:
        sentences += _departures(labels, diagnoses)
    return labels, sentences


def _departures(labels: pd.Series, diagnoses: pd.Series) -> list[str]:
    """A table's own labels stand, but a user should know where DDI would label otherwise."""
    sentences = []
    for label, theirs, usual in ((1, "malignant", "benign"), (0, "benign", "malignant")):
        sizes = diagnoses[labels == label].value_counts()
        if odd := [
            f"{name} ({count(n, 'image')})" for name, n in sizes.items() if side_of(str(name)) == usual
        ]:
            sentences.append(
                f"The table's own labels are kept. It calls {theirs} what is usually {usual}: {some(odd)}."
            )
    return sentences
