"""The ways in which a file's columns could give one score an image."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ddicoco_bench.errors import InputError, some
from ddicoco_bench.predictions.columns import (
    CLASS_WORDS,
    GENERIC_WORDS,
    MALIGNANT_WORDS,
    Column,
    Naming,
    class_name,
)
from ddicoco_bench.stats.sample import Floats

ROUNDING = 0.03  # How far rounded probabilities may be from a total of 1.


@dataclass(frozen=True, eq=False)
class Reading:
    name: str  # As results show it, and as --score-column takes it.
    columns: tuple[Column, ...]
    values: Floats
    naming: Naming
    names_malignant: bool = False
    # With one column a class: whether each class is malignant, and whether each image's top class is.
    classes: dict[str, bool] = field(default_factory=dict)
    top_answers: Floats | None = None

    @property
    def option(self) -> str:
        return f"--score-column {shlex.quote(self.name)}"


def as_it_stands(column: Column) -> Reading:
    return Reading(column.header, (column,), column.values, column.naming, column.names_malignant)


def turned(column: Column) -> Reading:
    return Reading(f"1 - {column.header}", (column,), 1 - column.values, column.naming, column.names_benign)


def plain_readings(columns: Sequence[Column]) -> list[Reading]:
    """One for each family of class columns that can be told, and one for each other column."""
    combined = list(filter(None, map(_from_known_classes, _families(columns))))
    used = {column for reading in combined for column in reading.columns}
    alone = [column for column in columns if column not in used and not column.classes]
    return [*combined, *(turned(c) if c.names_benign else as_it_stands(c) for c in alone)]


def confidence_readings(columns: Sequence[Column]) -> list[Reading]:
    """An answer with the model's confidence in it, as a Hugging Face pipeline returns them."""
    answers = [column for column in columns if column.is_answers and column.naming]
    return [
        Reading(
            f"{answer.header} with confidence {confidence.header}",
            (answer, confidence),
            0.5 + (2 * answer.oriented - 1) * (confidence.values - 0.5),
            Naming.NONE,
        )
        for answer in answers[:1]
        for confidence in filter(could_be_confidence, columns)
    ]


def could_be_confidence(column: Column) -> bool:
    return column.is_probability and not column.is_whole and bool((column.known >= 0.5).all())


def numbered_classes(columns: Sequence[Column]) -> list[str]:
    """The numbers of a family such as `logit_0` to `logit_6`, if there is one."""
    numbers = ([c.class_name for c in family if c.class_name.isdigit()] for family in _families(columns))
    return next((found for found in numbers if len(found) > 2), [])


def from_named_classes(subject: str, columns: Sequence[Column], malignant: Sequence[str]) -> Reading:
    """The reading that `--malignant` asks for: each name is a header, or the class in one."""
    names = set(map(class_name, malignant))
    families = [family for family in _families(columns) if names <= {column.class_name for column in family}]
    if not families:
        graded = some(repr(column.header) for column in columns if not column.classes)
        raise InputError(
            f"{subject} has no column for each of --malignant {some(malignant)}; it has {graded}."
        )

    def fit(family: list[Column]) -> tuple[bool, bool]:
        return any(c.header in malignant for c in family), all(c.is_probability for c in family)

    family = max(families, key=fit)
    chosen = [column for column in family if column.class_name in names]
    rest = [column for column in family if column.class_name not in names]
    # Headers with no word in common may be anything, so only those that are like the chosen ones count.
    if all(name.isdigit() for name in names):
        rest = [column for column in rest if column.class_name.isdigit()]
    if all(column.is_probability for column in chosen) or _total([*chosen, *rest]) == 100:
        return _summed(chosen, [column for column in rest if column.is_probability])
    if not (rest := [column for column in rest if not column.is_whole]):
        raise InputError(f"{subject}: these are logits, so they need the benign classes' columns too.")
    return _from_logits(chosen, rest)


def _families(columns: Sequence[Column]) -> list[list[Column]]:
    """Columns whose headers differ only in a class: `logit_0` and `logit_1`, or `MEL` and `NV`."""
    families: dict[frozenset[str], list[Column]] = {}
    for column in columns:
        if column.class_name and not column.classes:
            families.setdefault(column.words & GENERIC_WORDS, []).append(column)
    return list(families.values())


def _from_known_classes(family: list[Column]) -> Reading | None:
    numbered = [column for column in family if column.class_name.isdigit()]
    is_pair = sorted(column.class_name for column in numbered) == ["0", "1"]
    members = numbered if is_pair else [column for column in family if column.class_name in CLASS_WORDS]
    malignant = [column for column in members if column.class_name in {"1", *MALIGNANT_WORDS}]
    benign = [column for column in members if column not in malignant]
    if not (malignant and benign):
        return None
    if _total(members):
        return _summed(malignant, benign)
    if all(column.is_probability for column in members):
        return None  # Not shares of one whole, so not one model's classes.
    # Two runs' scores rise together, where two classes' logits do not.
    if is_pair and not members[0].words & {"logit", "logits"}:
        first, second = (column.values - np.nanmean(column.values) for column in members)
        if np.nansum(first * second) >= 0:
            return None
    return _from_logits(malignant, benign)


def _total(columns: Sequence[Column]) -> int | None:
    """1 or 100, if that is what the columns add up to in every row."""
    if any((column.known < 0).any() for column in columns):
        return None
    totals = np.sum([column.values for column in columns], axis=0)
    totals = totals[np.isfinite(totals)]
    return next((whole for whole in (1, 100) if np.allclose(totals, whole, rtol=ROUNDING)), None)


def _summed(malignant: Sequence[Column], benign: Sequence[Column]) -> Reading:
    name = " + ".join(column.header for column in malignant)
    values = np.asarray(np.sum([column.values for column in malignant], axis=0))
    # Rounding restores the ties that adding in binary breaks, as in 0.1 + 0.2 and 0.3.
    return _of_classes(
        name, values.round(15) if len(malignant) > 1 else values, malignant, benign, Naming.STRONG
    )


def _from_logits(malignant: Sequence[Column], benign: Sequence[Column]) -> Reading:
    """The log odds of malignancy under a softmax."""
    with np.errstate(invalid="ignore"):
        plus, minus = (np.logaddexp.reduce([c.values for c in side]) for side in (malignant, benign))
    sides = (", ".join(column.header for column in side) for side in (malignant, benign))
    # Logits have no total to show that no class is left out, so any other column may be a rival.
    return _of_classes(f"{' against '.join(sides)} (logits)", plus - minus, malignant, benign, Naming.WEAK)


def _of_classes(
    name: str, values: Floats, malignant: Sequence[Column], benign: Sequence[Column], naming: Naming
) -> Reading:
    columns = (*malignant, *benign)
    top_class = np.argmax([column.values for column in columns], axis=0)
    return Reading(
        name,
        columns,
        values,
        naming,
        names_malignant=any(column.names_malignant for column in malignant),
        classes={column.class_name: column in malignant for column in columns},
        top_answers=(top_class < len(malignant)).astype(float),
    )
