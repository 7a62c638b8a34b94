"""What every kind of result can be turned into."""

import json
from abc import ABC, abstractmethod
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ddicoco_bench.files.writing import csv_text
from ddicoco_bench.reporting.terminal import bullets, wrap
from ddicoco_bench.reporting.text_table import (
    TextTable,
    latex_table,
    markdown_table,
    markdown_text,
    table_text,
)

SCHEMA = 1  # Within a version, keys are added but never changed.
_SCALARS = (float, str, int, type(None))


class Viewable(ABC):
    @property
    @abstractmethod
    def verdict(self) -> list[str]:
        """The findings, in sentences."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The main table, as numbers."""

    @abstractmethod
    def opening(self) -> list[str]:
        """What was scored, and then how it was read."""

    @abstractmethod
    def tables(self, *, whole: bool = False) -> dict[str, TextTable]:
        """The tables in reading order. Those that are least often needed come only if `whole`."""

    @abstractmethod
    def frames(self) -> dict[str, pd.DataFrame]:
        """The numbers that are exported as CSV."""

    @abstractmethod
    def inputs(self) -> list[Path]:
        """The files that were read, which no output may replace."""

    @abstractmethod
    def context(self) -> dict[str, object]:
        """What a number needs beside it once it has left the result."""

    def to_dict(self) -> dict[str, Any]:
        """Every number, as `--json` prints them."""
        return {"schema": SCHEMA, "verdict": self.verdict, **plain(self)}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_csv(self) -> str:
        return csv_text(self.to_frame().assign(**self.context()))  # type: ignore[arg-type]

    def to_markdown(self) -> str:
        sentences = "\n".join(f"- {markdown_text(sentence)}" for sentence in self.verdict)
        parts = [*map(markdown_text, self.opening()), sentences, *map(markdown_table, self.tables().values())]
        return "\n\n".join(parts) + "\n"

    def to_latex(self) -> str:
        """The tables as floats with captions and labels, for the package booktabs."""
        return "\n".join(latex_table(self.captioned(table), name) for name, table in self.tables().items())

    def captioned(self, table: TextTable) -> TextTable:
        """A table travels without its verdict, so its caption says what it is of."""
        context = self.context()
        warnings = " Synthetic, not DDI." * bool(context.get("synthetic"))
        warnings += " Incomplete." * (context.get("complete") is False)
        return replace(table, note=f"{self.opening()[0].rstrip('.')}.{warnings} {table.note}".strip())

    def __str__(self) -> str:
        opening = "\n".join(map(wrap, self.opening()))
        return "\n\n".join([opening, bullets(self.verdict), *map(table_text, self.tables().values())])

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from ddicoco_bench.reporting.templating import render

        return render(__package__, "notebook.html", result=self)


def plain(value: Any) -> Any:
    """Dataclasses as dicts, without the fields that are kept out of their `repr`."""
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {part.name: plain(getattr(value, part.name)) for part in fields(value) if part.repr}
    # A curve is a long list of numbers, which need no visit each.
    return list(value) if value and isinstance(value[0], float | int) else list(map(plain, value))
