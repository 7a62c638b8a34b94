"""A table from a user: columns found by name, cells read as text or numbers, faults kept by line."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import is_numeric_dtype

from ddicoco_bench.errors import SHOWN, InputError, count, raise_faults, refuse_later_release, some
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.files.writing import FORMULA_START

UNNAMED = "Unnamed: 0"  # pandas' name for a first column without a header.
BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>")
# "None" is not among these: for a treatment or a symptom, it is a value like any other.
UNKNOWNS = (
    *(blank for blank in BLANKS if blank != "none"),
    *("unknown", "unk", "?", "-", "missing", "not known", "not stated", "not reported", "not recorded"),
)
ANSWERS = {
    **dict.fromkeys(("1", "true", "yes", "y", "malignant"), 1.0),
    **dict.fromkeys(("0", "false", "no", "n", "benign", "non-malignant"), 0.0),
}
_LONGEST_BLANK = max(map(len, BLANKS))
_PUNCTUATION = re.compile(r"[\W_]+")


def column_key(name: object) -> str:
    """A header without its letter case, spaces and punctuation: `Image ID` is `image_id`."""
    return _PUNCTUATION.sub("", str(name).casefold())


def header_words(header: str) -> list[str]:
    """`probClass_3` is prob, class and 3."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())


def _parse_numbers(text: pd.Series) -> NDArray[np.float64]:
    # Arrow rounds correctly; `pd.to_numeric` can be off in the last digit, which would break ties.
    return np.array(pyarrow.array(text.array).cast("float64"))


@dataclass
class Table:
    name: str
    cells: pd.DataFrame  # Indexed by line number.
    unit: str = "line"
    faults: list[str] = field(default_factory=list)
    sha256: str | None = None  # Of its file's bytes.

    def __len__(self) -> int:
        return len(self.cells)

    def rows_at(self, positions: slice | np.ndarray) -> Table:
        return replace(self, cells=self.cells.iloc[positions], faults=[])

    @cached_property
    def _headers(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for header in self.cells.columns.tolist():
            by_key.setdefault(column_key(header), []).append(header)
        return by_key

    def find_all(self, *names: str) -> list[str]:
        """The headers that spell any of the names, in the order of the names."""
        return [
            header for key in dict.fromkeys(map(column_key, names)) for header in self._headers.get(key, ())
        ]

    def find(self, *names: str) -> str | None:
        """The header that spells the earliest of the names."""
        found = self.find_all(*names)
        if found and len(self.find_all(found[0])) > 1:
            raise InputError(f"{self.name} has more than one column named {found[0]!r}. Rename one.")
        return found[0] if found else None

    def require(self, *names: str, advice: str = "") -> str:
        if (found := self.find(*names)) is None:
            columns = some(map(repr, self.cells.columns))
            raise InputError(f"{self.name} has no {names[0]!r} column; it has {columns}. {advice}".rstrip())
        return found

    def text(self, column: str) -> pd.Series:
        """The cells as text, empty where they are missing."""
        cells = self.cells[column]
        text = cells.astype(TEXT).fillna("").str.strip()
        if cells.dtype.kind == "f":
            text = text.str.removesuffix(".0")
        if text.str.startswith("'").any():
            text = text.str.replace(f"^'('*{FORMULA_START})", r"\1", regex=True)
        return text

    def optional_text(self, column: str) -> pd.Series:
        """As `text`, with the usual spellings of "no value" made empty."""
        text = self.text(column)
        blanks = [cell for cell in text[text.str.len() <= _LONGEST_BLANK].unique() if cell.lower() in BLANKS]
        return text.mask(text.isin(blanks), "") if any(blanks) else text

    def numbers(self, column: str) -> NDArray[np.float64]:
        """The cells as numbers, NaN where they are not. Decimal commas and percentages are read."""
        if is_numeric_dtype(self.cells[column]):
            return self.cells[column].to_numpy(float, na_value=np.nan)
        with suppress(ValueError):
            return _parse_numbers(self.cells[column].astype(TEXT))
        text = self.text(column).str.replace("\u2212", "-")
        if not text.str.contains(".", regex=False).any():
            text = text.str.replace(",", ".")
        percent = text.str.endswith("%").to_numpy()
        text = text.str.rstrip("% \xa0")
        valid = text.str.fullmatch(r"(?i)[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)")
        values = _parse_numbers(text.where(valid))
        return np.where(percent, values / 100, values)

    def optional_numbers(self, column: str) -> NDArray[np.float64]:
        """As `numbers`, noting a fault for each cell that is neither empty nor a finite number."""
        values = self.numbers(column)
        if not np.isfinite(values).all():
            filled = (self.optional_text(column) != "").to_numpy()
            self.flag(filled & ~np.isfinite(values), f"{column} is not a finite number", column)
        return values

    def answers(self, column: str) -> NDArray[np.float64]:
        """Yes/no cells as 1 and 0, NaN where they are neither."""
        return self.lookup(column, ANSWERS).to_numpy(float)

    def lookup(self, column: str, spellings: Mapping[str, object]) -> pd.Series:
        """The value that each cell spells, in any letter case, and missing where it spells none."""
        cells = self.cells[column]
        codes, distinct = (cells.astype(TEXT) if cells.dtype == object else cells).factorize(
            use_na_sentinel=False
        )
        words = Table(self.name, pd.DataFrame({column: distinct})).text(column).str.lower()
        # `1`, `1.0`, `1,00` and `1e+00` are one spelling.
        numbers = pd.to_numeric(words.str.replace(",", "."), errors="coerce")
        whole = numbers.isin(range(100))
        words[whole] = numbers[whole].astype(int).astype(TEXT)
        return words.map(spellings).take(codes).set_axis(self.cells.index)

    def flag(self, bad: ArrayLike, problem: str, column: str | None = None) -> None:
        """Note a fault on the rows where `bad` holds, quoting their cells of `column`."""
        if (rows := np.flatnonzero(bad)).size == 0:
            return
        shown = self.cells.iloc[rows[:SHOWN]]
        places: Iterable[str] = (f"{self.unit} {line}" for line in shown.index)
        if column is not None:
            places = (f"{at} ({str(cell)[:60]!r})" for at, cell in zip(places, shown[column], strict=True))
        self.faults.append(f"{problem} in {count(rows.size, 'row')}: {some(places, rows.size)}")

    def raise_faults(self) -> None:
        raise_faults(self.name, self.faults)

    def check_schema(self, newest: int) -> None:
        """Refuse one of our own tables if a later release wrote it."""
        if column := self.find("schema"):
            versions = self.numbers(column)
            refuse_later_release(self.name, pd.Series(versions).min(), newest)
            self.flag(versions > newest, "a total, or a later release's row, among the others", column)
            self.raise_faults()
