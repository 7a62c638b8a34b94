"""The benchmark table."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ddicoco_bench.benchmark.factors import STANDARD_FACTORS, Factor
from ddicoco_bench.colour import contrast_groups, wcag_contrast
from ddicoco_bench.files.ids import match_ids

DDICOCO = "ddicoco"
FOLDS = 5
LESION_COLOUR = ["lesion_r", "lesion_g", "lesion_b"]
SKIN_COLOUR = ["skin_r", "skin_g", "skin_b"]
PUBLIC_COLUMNS = [
    "image_id", "label", "diagnosis", "skin_tone", "contrast", "contrast_group", "wcag_contrast",
    "wcag_group", "fold", *LESION_COLOUR, *SKIN_COLOUR,
]  # fmt: skip


@dataclass(frozen=True)
class ContrastMeasure:
    """How the contrast groups were made. `wcag_cut` is set where true WCAG groups stand beside them."""

    formula: str
    cut: float | None
    wcag_cut: float | None = None


@dataclass(frozen=True, eq=False)
class Benchmark:
    """One row an image, sorted by `image_id`.

    `table` always has `image_id`, `label`, `fold` and `cluster`, an integer that one patient's images
    and near-duplicates share. It has those of the other `PUBLIC_COLUMNS` that are known, with empty
    text for a missing group, and `path`, relative to `folder`, if the benchmark brings its images.
    `other_columns` holds the rest of a manifest, as text, in the same rows.
    """

    name: str
    table: pd.DataFrame
    contrast: ContrastMeasure | None = None
    folder: Path | None = None
    synthetic: bool = False
    other_columns: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def factors(self) -> list[Factor]:
        return [factor for factor in STANDARD_FACTORS if factor.column in self.table]

    @property
    def labels(self) -> NDArray[np.bool_]:
        return self.table["label"].to_numpy(bool)

    @property
    def fingerprint(self) -> str:
        """A checksum of ids, labels and folds: equal for benchmarks on which runs are comparable."""
        return table_checksum(self.table[["image_id", "label", "fold"]])

    def public_table(self) -> pd.DataFrame:
        return self.table[[column for column in PUBLIC_COLUMNS if column in self.table]]


def table_checksum(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.to_csv(index=False, lineterminator="\n").encode()).hexdigest()


def find_rows(table: pd.DataFrame, names: pd.Series) -> NDArray[np.intp]:
    """The row that each name spells the id or the path of, or -1."""
    rows = match_ids(names, table["image_id"])
    if "path" in table and (unmatched := rows < 0).any():
        rows[unmatched] = match_ids(names[unmatched], table["path"])
    return rows


def add_wcag_groups(table: pd.DataFrame) -> float:
    """Add the true WCAG ratio of the table's colours and its groups, split at the median returned."""
    contrast = wcag_contrast(table[LESION_COLOUR], table[SKIN_COLOUR])
    cut = float(np.nanmedian(contrast))
    table["wcag_contrast"] = contrast
    table["wcag_group"] = contrast_groups(contrast, cut)
    return cut
