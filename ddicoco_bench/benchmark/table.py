"""The benchmark table."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from ddicoco_bench.benchmark.factors import CONTRAST, WCAG, Factor, scale_of
from ddicoco_bench.colour import contrast_groups, wcag_contrast
from ddicoco_bench.files.ids import has_image_ending, match_ids
from ddicoco_bench.files.outputs import Kind
from ddicoco_bench.files.text import as_lines

DDICOCO = "ddicoco"
FOLDS = 5
LESION_COLOUR = ["lesion_r", "lesion_g", "lesion_b"]
SKIN_COLOUR = ["skin_r", "skin_g", "skin_b"]
PUBLIC_COLUMNS = [
    "image_id", "label", "diagnosis", "skin_tone", "contrast", "contrast_group", "wcag_contrast",
    "wcag_group", "fold", *LESION_COLOUR, *SKIN_COLOUR,
]  # fmt: skip
# A built-in benchmark may have these too. In a user's manifest they are private, and only `--by` reads them.
CASE_COLUMNS = ["sex", "age", "site", "image_manipulation"]
# A manifest can have just these columns, so its own name does not count as ours.
ANNOTATIONS = Kind.with_header(
    "annotations table",
    "image_id,label"
    + "".join(",fold" if name == "fold" else f"(,{name})?" for name in PUBLIC_COLUMNS[2:])
    + f"(,{','.join(CASE_COLUMNS)})?",
    never_named="manifest",
)


@dataclass(frozen=True)
class ContrastMeasure:
    """How the contrast groups were made. `wcag_cut` is set where true WCAG groups stand beside them."""

    formula: str
    cut: float | None
    wcag_cut: float | None = None


@dataclass(frozen=True)
class BuiltIn:
    """The declaration of a benchmark that the package knows by name. Commands know no more of it."""

    name: str
    title: str
    source: str  # The data set that its images are from.
    read: Callable[[Path | None], Benchmark]  # It is given `--annotations`.
    find_images: Callable[[], Path]  # Their zip or folder, where `--images` gives none.
    skin_tone: Factor
    melanomas: tuple[str, ...]  # Among its diagnoses.
    card: tuple[str, ...]  # In `dataset_card/`: the dataset's README, then its figures.
    limits: tuple[str, ...]
    citation: str
    # Before `prepare`: raises if the zip or folder is not what the table describes.
    check_images: Callable[[Benchmark, Path], None] = lambda _benchmark, _source: None


@dataclass(frozen=True, eq=False)
class Benchmark:
    """One row an image, sorted by `image_id`.

    `table` always has `image_id`, `label`, `fold` and `cluster`, an integer that one patient's images
    and near-duplicates share. It has those of the other `PUBLIC_COLUMNS` that are known, with empty
    text for a missing group, and `path`, relative to `folder`, if the benchmark brings its images.
    `other_columns` holds the rest of a manifest, as text, in the same rows.

    Release 0.1.0 took patients from `patient_id` alone, and `unknown` for a name. Where that gave another
    `cluster` and `fold`, `former_split` holds them, since stored runs and predictions depend on them.
    """

    name: str
    table: pd.DataFrame
    contrast: ContrastMeasure | None = None
    folder: Path | None = None
    synthetic: bool = False
    other_columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    has_patients: bool = False
    former_split: pd.DataFrame | None = None
    files: tuple[Path, ...] = ()  # The tables that it was read from.
    notes: tuple[str, ...] = ()  # On how they were read.
    built_in: BuiltIn | None = None
    whole: Benchmark | None = None  # If this one is `stacked`.

    def __len__(self) -> int:
        return len(self.table)

    @property
    def title(self) -> str:
        return self.built_in.title if self.built_in else self.name

    @cached_property
    def skin_tone(self) -> Factor:
        """Its scale of skin tones, whether or not its images have any."""
        if self.built_in:
            return self.built_in.skin_tone
        return scale_of(self.table["skin_tone"].unique() if "skin_tone" in self.table else ())

    @property
    def factors(self) -> list[Factor]:
        return [factor for factor in (CONTRAST, WCAG, self.skin_tone) if factor.column in self.table]

    @property
    def labels(self) -> NDArray[np.bool_]:
        return self.table["label"].to_numpy(bool)

    @cached_property
    def diagnosis_labels(self) -> dict[str, bool]:
        """Whether most images of each diagnosis are malignant."""
        if "diagnosis" not in self.table:
            return {}
        shares = self.table.groupby("diagnosis")["label"].mean()
        return {str(name): share > 0.5 for name, share in shares.items() if name}

    @property
    def checksum(self) -> str:
        """Of all that a result rests on, so it is the same however the tables were saved."""
        digest = hashlib.sha256()
        for name in self.table.columns.drop("path", errors="ignore").sort_values():
            cells = self.table[name]
            digest.update(name.encode())
            digest.update(cells.to_numpy("<f8").tobytes() if is_numeric_dtype(cells) else as_lines(cells))
        return digest.hexdigest()

    def stacked(self, splits: Sequence[NDArray[np.bool_]]) -> Benchmark:
        """The images of each split in turn, with the splits as its folds."""
        folds, rows = np.nonzero(splits)
        table = self.table.take(rows).assign(fold=folds).reset_index(drop=True)
        others = (
            self.other_columns.take(rows).reset_index(drop=True)
            if len(self.other_columns)
            else pd.DataFrame()
        )
        return replace(self, table=table, other_columns=others, former_split=None, whole=self)

    @property
    def fingerprint(self) -> str:
        """A checksum of ids, labels and folds: equal for benchmarks on which runs are comparable."""
        return table_checksum(self.table[["image_id", "label", "fold"]])

    def as_formerly_split(self, columns: tuple[str, ...] = ("cluster", "fold")) -> Benchmark:
        if self.former_split is None:
            return self
        table = self.table.assign(**{name: self.former_split[name] for name in columns})
        note = "This run uses the folds of release 0.1.0, which may split patients and so flatter a model."
        return replace(self, table=table, former_split=None, notes=(*self.notes, note))

    def split_as(self, fingerprint: str | None) -> Benchmark:
        """With the former split, if only that has the fingerprint of a stored run."""
        former = self.as_formerly_split()
        return former if former.fingerprint == fingerprint != self.fingerprint else self

    def public_table(self) -> pd.DataFrame:
        return self.table[[column for column in (*PUBLIC_COLUMNS, *CASE_COLUMNS) if column in self.table]]


def table_checksum(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.to_csv(index=False, lineterminator="\n").encode()).hexdigest()


def find_rows(table: pd.DataFrame, names: pd.Series, *, are_files: bool = False) -> NDArray[np.intp]:
    """The row that each name spells the id or the path of, or -1.

    A file name is looked up among the paths first: in the row `2,images/10.png`, it is `10.png`.
    """
    if "path" not in table:
        return match_ids(names, table["image_id"])
    if are_files or has_image_ending(names).all():
        rows = match_ids(names, table["path"])
        # The paths may name the files otherwise than the user does.
        by_id = match_ids(names, table["image_id"]) if (rows < 0).any() else rows
        return by_id if np.sum(by_id >= 0) > np.sum(rows >= 0) else rows
    rows = match_ids(names, table["image_id"])
    if (unmatched := rows < 0).any():
        rows[unmatched] = match_ids(names[unmatched], table["path"])
    return rows


def add_wcag_groups(table: pd.DataFrame) -> float:
    """Add the true WCAG ratio of the table's colours and its groups, split at the median returned."""
    contrast = wcag_contrast(table[LESION_COLOUR], table[SKIN_COLOUR])
    cut = float(np.nanmedian(contrast))
    table["wcag_contrast"] = contrast
    table["wcag_group"] = contrast_groups(contrast, cut)
    return cut
