"""Tables as CSV that is the same on every machine and safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.text import TEXT

FORMULA_START = r"[=+\-@\t\r]"


def csv_text(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which the reader takes off."""
    quoted = {name: _as_text(column) for name, column in frame.items() if not is_numeric_dtype(column)}
    header = _as_text(pd.Series(frame.columns)).tolist()
    cells = pd.DataFrame({**dict(frame.items()), **quoted})
    return cells.to_csv(index=False, header=header, lineterminator="\n")


def _as_text(cells: pd.Series) -> pd.Series:
    text = cells.astype(TEXT)
    is_negative_number = text.str.fullmatch(r"-\d+(\.\d+)?")
    return text.where(is_negative_number, text.str.replace(f"^('*{FORMULA_START})", r"'\1", regex=True))


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    write_file(path, csv_text(frame))
