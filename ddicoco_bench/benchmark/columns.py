"""Reading the columns that DDI's tables and users' manifests share."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ddicoco_bench.benchmark.factors import FITZPATRICK, SKIN_TONES, scale_of
from ddicoco_bench.benchmark.table import FOLDS
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.table import BLANKS, UNKNOWNS, Table, column_key
from ddicoco_bench.files.text import TEXT

LABEL_COLUMNS = ("label", "malignant", "target", "malignancy(malig=1)")
DIAGNOSIS_COLUMNS = ("diagnosis", "disease")
TONE_COLUMNS = ("skin_tone", "fitzpatrick", "fitzpatrick_scale", "skin_type", "fst")
OTHER_SCALE = (
    "If that is another scale than Fitzpatrick's, keep all its rows, and name its ends with "
    "`ddicoco-bench manifest --lighter A,B --darker C,D`"
)


def _tone_spellings() -> dict[str, str]:
    spellings = dict.fromkeys((*BLANKS, *UNKNOWNS, "-1", "-1.0", "none_identified"), "")
    for index, tone in enumerate(SKIN_TONES):
        numerals, digits = tone.lower().split("-"), [str(2 * index + 1), str(2 * index + 2)]
        numbers = [*digits, "".join(digits)]
        ranges = [dash.join(pair) for pair in (numerals, digits) for dash in ("-", "\u2013", "/")]
        for prefix in ("", "fst", "fst ", "type ", "fitzpatrick "):
            spellings |= {prefix + name: tone for name in (*numerals, *numbers, *ranges)}
    return spellings


def read_labels(table: Table, column: str) -> NDArray[np.int64]:
    labels = table.answers(column)
    table.flag(np.isnan(labels), f"{column} is not 1 (malignant) or 0 (benign)", column)
    return (labels == 1).astype(np.int64)


def find_tone_column(table: Table) -> str | None:
    """One of the usual names; or else the only column that names Fitzpatrick's scale and holds its types."""
    if column := table.find(*TONE_COLUMNS):
        return column
    headers = table.cells.columns.drop_duplicates(keep=False)
    named = [header for header in headers if re.search(r"fit[sz]p|^fitz|^fst|phototype", column_key(header))]
    found = [header for header in named if table.lookup(header, _tone_spellings()).notna().all()]
    return found[0] if len(found) == 1 else None


def read_skin_tones(table: Table, column: str) -> pd.Series:
    """Fitzpatrick's types in any spelling, or the groups of another scale that we know."""
    scale = scale_of(name.lower() for name in table.text(column).unique())
    unknown = dict.fromkeys((*BLANKS, *UNKNOWNS), "")
    own = (
        _tone_spellings()
        if scale is FITZPATRICK
        else unknown | {each.value: each.value for each in scale.levels}
    )
    tones = table.lookup(column, own)
    table.flag(tones.isna(), f"{column} is not 1 to 6, I to VI, 12, 34, 56, a group or empty", column)
    table.faults += [OTHER_SCALE] if tones.isna().any() else []
    return tones.fillna("").astype(TEXT)


def read_own_tones(table: Table, column: str, lighter: Sequence[str], darker: Sequence[str]) -> pd.Series:
    """Any scale, by the values at its two ends. All other known values are in the middle."""
    names = table.text(column).str.lower().str.removesuffix(".0")
    light, dark = ({name.lower() for name in end} for end in (lighter, darker))
    if not (light & set(names) and dark & set(names)) or light & dark:
        raise InputError(
            f"--lighter and --darker each need their own values of {column}: "
            f"{some(sorted(set(names) - {''}))}."
        )
    ends = [names.isin((*BLANKS, *UNKNOWNS, "-1")), names.isin(light), names.isin(dark)]
    return pd.Series(np.select(ends, ["", "lighter", "darker"], "middle"), names.index, TEXT)


def read_folds(table: Table, column: str) -> NDArray[np.int64]:
    folds = table.numbers(column)
    if FOLDS in folds and 0 not in folds:
        folds = folds - 1
    valid = np.isin(folds, range(FOLDS))
    table.flag(~valid, f"{column} is not 0 to {FOLDS - 1}, or 1 to {FOLDS} throughout", column)
    return np.where(valid, folds, -1).astype(np.int64)


def one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case, all spelled as the first of them in sorted order."""
    codes, distinct = names.factorize(sort=True)
    spellings = pd.Series(distinct)
    return spellings.groupby(spellings.str.lower()).transform("first").take(codes).set_axis(names.index)
