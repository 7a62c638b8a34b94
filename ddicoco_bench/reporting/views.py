"""What every kind of result can be turned into."""

import json
from abc import ABC, abstractmethod
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

import pandas as pd

from ddicoco_bench.files.writing import csv_text
from ddicoco_bench.reporting.answers import Answer, Caveat, Gravity
from ddicoco_bench.reporting.terminal import bullets, wrap
from ddicoco_bench.reporting.text_table import (
    TextTable,
    latex_table,
    markdown_table,
    markdown_text,
    table_text,
)
from ddicoco_bench.reporting.wording import provisional_text
from ddicoco_bench.version import __version__

SCHEMA = 1  # Within a version, keys are added but never changed.
_SCALARS = (float, str, int, type(None))


class Viewable(ABC):
    @property
    def caveats(self) -> list[Caveat]:
        return []

    @property
    @abstractmethod
    def answers(self) -> list[Answer]: ...

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The main table, as numbers."""

    @abstractmethod
    def opening(self) -> list[str]:
        """What was scored, and then how it was read."""

    @abstractmethod
    def summary(self) -> TextTable:
        """The one table that is printed with the answers."""

    @abstractmethod
    def tables(self) -> dict[str, TextTable]:
        """All the tables, in reading order."""

    @abstractmethod
    def frames(self) -> dict[str, pd.DataFrame]:
        """The numbers that are exported as CSV."""

    @abstractmethod
    def inputs(self) -> list[Path]:
        """The files that were read, which no output may replace."""

    @abstractmethod
    def context(self) -> dict[str, object]:
        """What a number needs beside it once it has left the result."""

    def provenance(self) -> list[str]:
        """The checksums of what was scored."""
        return []

    def warnings(self) -> list[str]:
        """The caveats that come before the answers."""
        return [caveat.text for caveat in self.caveats if caveat.gravity > Gravity.NOTE]

    def remarks(self) -> list[str]:
        """The caveats that follow them."""
        return [caveat.text for caveat in self.caveats if caveat.gravity is Gravity.NOTE]

    @property
    def verdict(self) -> list[str]:
        """The answers and their caveats as text, in reading order."""
        return [*self.warnings(), *map(str, self.answers), *self.remarks()]

    def to_dict(self) -> dict[str, Any]:
        """Every number and answer, as `--json` prints them."""
        words = {"verdict": self.verdict, "answers": plain(self.answers), "caveats": plain(self.caveats)}
        return {"schema": SCHEMA, "version": __version__, **words, **self.context(), **_plain_fields(self)}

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

    def to_text(self, *, details: bool = False) -> str:
        """The answers and one table or, with `details`, every table."""
        tables = self.tables().values() if details else [self.summary()]
        opening = "\n".join(map(wrap, self.opening()))
        return "\n\n".join([opening, self.verdict_text(), *map(table_text, tables)])

    def verdict_text(self) -> str:
        answers = (
            "\n".join(
                filter(
                    None,
                    [
                        wrap(answer.headline),
                        *(wrap(text, "  ", "    " if answer.is_list else "  ") for text in answer.paragraphs),
                    ],
                )
            )
            for answer in self.answers
        )
        return "\n\n".join(
            filter(None, [bullets(self.warnings(), "!"), "\n".join(answers), wrap(" ".join(self.remarks()))])
        )

    def captioned(self, table: TextTable) -> TextTable:
        """A table travels without its verdict, so its caption says what it is of."""
        parts = [f"{self.opening()[0].rstrip('.')}.", provisional_text(self.context()), table.note]
        return replace(table, note=" ".join(filter(None, parts)))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from ddicoco_bench.reporting.templating import render

        return render(__package__, "notebook.html", result=self)


def plain(value: Any) -> Any:
    """Dataclasses as dicts, without the fields that are kept out of their `repr`."""
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return value.to_dict() if hasattr(value, "to_dict") else _plain_fields(value)
    # A curve is a long list of numbers, which need no visit each.
    return list(value) if value and isinstance(value[0], float | int) else list(map(plain, value))


def _plain_fields(value: Any) -> dict[str, Any]:
    names = [*(part.name for part in fields(value) if part.repr), *getattr(value, "also_in_json", ())]
    return {name: plain(getattr(value, name)) for name in names}
