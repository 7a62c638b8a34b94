"""The ways in which columns give one score an image."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ddicoco_bench.benchmark.vocabulary import NOT, Chosen, Split, class_key, listed_names, split_classes
from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.columns import GENERIC_WORDS, LOGIT_WORDS, Column, class_name
from ddicoco_bench.stats.sample import Floats

ROUNDING = 0.03  # How far rounded chances may be from their total.


@dataclass(frozen=True, eq=False)
class Reading:
    name: str  # As results show it and, without a `split`, as --score-column takes it.
    columns: tuple[Column, ...]
    values: Floats
    split: Split | None = None
    is_on_files_scale: bool = False  # Only then can the file's own thresholds apply.

    @property
    def names_its_class(self) -> bool:
        if self.split:
            return not self.split.is_by_position
        return self.columns[0].side in ("malignant", "benign")

    @property
    def option(self) -> str:
        return f"--score-column {shlex.quote(self.name)}"


def as_it_stands(column: Column) -> Reading:
    return Reading(column.header, (column,), column.values, is_on_files_scale=True)


def turned(column: Column) -> Reading:
    return Reading(f"1 - {column.header}", (column,), 1 - column.values)


def towards_malignant(column: Column) -> Reading:
    return turned(column) if column.side == "benign" else as_it_stands(column)


def confidence_readings(columns: Sequence[Column]) -> list[Reading]:
    """An answer with the model's confidence in it, as a Hugging Face pipeline returns them."""
    return [
        Reading(
            f"{answer.header} with confidence {sure.header}",
            (answer, sure),
            0.5 + (2 * towards_malignant(answer).values - 1) * (sure.values - 0.5),
        )
        for sure in columns
        if sure.kind == "fractions" and sure.is_chances and not (sure.values < 0.5).any()
        for answer in columns
        if answer.kind == "yes or no"
    ]


def whole_of(shares: Sequence[Floats] | Floats) -> int | None:
    """1 or 100, if that is what the classes add up to for every image."""
    totals = np.asarray(np.sum(shares, axis=0))
    totals = totals[np.isfinite(totals)]
    if not totals.size or (np.asarray(shares) < 0).any():
        return None
    return next((whole for whole in (1, 100) if np.allclose(totals, whole, rtol=ROUNDING)), None)


def class_sets(columns: Sequence[Column], chosen: Chosen) -> list[list[Column]]:
    """The sets of columns that hold one class each. Those that sum to one come first."""
    families: dict[tuple[frozenset[str], bool], list[Column]] = defaultdict(list)
    for column in columns:
        if column.class_name and column.kind != "classes" and not column.spells_class:
            families[column.words & GENERIC_WORDS, column.class_name.isdigit()].append(column)
    listed = set(map(class_name, listed_names(chosen)))
    summing, others = [], []
    for (pattern, is_numbered), family in families.items():
        known = [column for column in family if column.side or column.class_name in listed]
        fractions = [column for column in family if column.kind == "fractions"]
        # Columns of only 0 and 1 beside real scores are the truth, or traits of the images.
        if not fractions and (len(known) < len(family) or any(c.kind == "fractions" for c in columns)):
            continue
        parts = (family, [column for column in fractions if column.is_chances], known)
        members = [column for column in family if pattern or is_numbered or column in (*known, *fractions)]
        scores = [
            column for column in known if column.is_graded and column.side not in ("disputed", "undecided")
        ]
        # A score for `malignant` stands alone, but one for a disease is one of several.
        diseases = [c for c in scores if class_key(c.class_name) not in ("malignant", "benign")]
        if shares := next((p for p in parts if len(p) > 1 and whole_of([c.values for c in p])), None):
            summing.append(shares)
        elif fractions and len(members) > 1:
            is_set = pattern & LOGIT_WORDS or diseases or scores[1:] or (is_numbered and members[2:])
            others += [members] if is_set else []
    return [*summing, *others]


def from_class_set(
    subject: str, members: list[Column], chosen: Chosen, labelled: Mapping[str, bool]
) -> Reading:
    by_name = {column.class_name: column for column in members}
    # A class may be given by its whole header too.
    names = [class_name(name) or name for name in listed_names(chosen, [column.header for column in members])]
    is_shares = bool(whole_of([column.values for column in members]))
    strangers = [
        c.header
        for c in members
        if not (c.side or {c.class_name, NOT + c.class_name} & set(names) or c.class_name.isdigit())
    ]
    has_pattern = bool(members[0].words & GENERIC_WORDS)
    if strangers and not (is_shares or has_pattern):
        raise InputError(
            f"{subject}: its columns do not sum to one, so it is not clear whether {strangers[0]!r} is a "
            "class. Drop the columns that are not, or start each class's header with logit_ or prob_."
        )
    split = split_classes(subject, list(by_name), names, labelled)
    malignant = [by_name[name] for name in split.malignant]
    rest = [column for column in members if column not in malignant]
    if not malignant:
        raise InputError(f"{subject} has a column for no malignant class. Name one with --malignant.")
    if is_shares or all(column.is_chances for column in members):
        total: Floats = reduce(np.add, (column.values for column in malignant))
        # Rounding restores the ties that adding in binary breaks, as in 0.1 + 0.2 and 0.3.
        if len(malignant) > 1:
            total = np.round(total, 15)
        return Reading(
            " + ".join(c.header for c in malignant), tuple(members), total, split, is_on_files_scale=True
        )
    if not rest:
        raise InputError(f"{subject}: these are logits, so they need the benign classes' columns too.")
    with np.errstate(invalid="ignore"):
        plus, minus = (np.logaddexp.reduce([c.values for c in side]) for side in (malignant, rest))
    sides = (", ".join(column.header for column in side) for side in (malignant, rest))
    return Reading(f"{' against '.join(sides)} (logits)", tuple(members), np.asarray(plus - minus), split)


def from_class_names(subject: str, column: Column, chosen: Chosen, labelled: Mapping[str, bool]) -> Reading:
    """One predicted class an image, as a yes or a no. An undecided class is no answer."""
    split = split_classes(subject, column.classes, chosen, labelled)
    answers = [np.nan if name in split.undecided else name in split.malignant for name in column.classes]
    values = np.array([*answers, np.nan])[np.nan_to_num(column.values, nan=-1).astype(int)]
    return Reading(column.header, (column,), values, split)
