"""`contrast.csv`: each image's colours, contrast and group, with the formula and cut that made them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ddicoco_bench.benchmark.factors import CONTRASTS
from ddicoco_bench.benchmark.table import (
    LESION_COLOUR,
    SKIN_COLOUR,
    ContrastMeasure,
    add_wcag_groups,
    find_rows,
)
from ddicoco_bench.colour import FORMULAS, contrast_groups
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.outputs import Kind
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.files.table import BLANKS, Table
from ddicoco_bench.files.text import TEXT

SCHEMA = 1
COLOURS = [*LESION_COLOUR, *SKIN_COLOUR]
MEDIAN = "median"
_FIRST_COLUMNS = ["contrast", "contrast_group", *COLOURS, "formula", "cut", "schema"]
_LATER_COLUMNS = ["reason", "method", "confidence", "source", "image_checksum", "cut_rule"]
# In a manifest that holds contrast too, these are no groupings. Its `source` may well be one.
CONTRAST_COLUMNS = [*_FIRST_COLUMNS, "reason", "method", "confidence"]
# A spreadsheet or R may have saved it again, with a byte order mark, quotes or another separator.
_GAP = r'[",; \t]'
_HEADER = f"{_GAP}+".join(['(\ufeff)?"?image_id', *_FIRST_COLUMNS])
CONTRAST_TABLE = Kind.with_header(
    "contrast table",
    f"(?i:{_HEADER}({_GAP}+({'|'.join(_LATER_COLUMNS)}))*{_GAP}*)",
)


def contrast_table(
    ids: ArrayLike, lesion: ArrayLike, skin: ArrayLike, *, formula: str = "wcag", cut: float | None = None
) -> pd.DataFrame:
    """The rows of a `contrast.csv`, split at the median unless a cut is given. NaN colours give no value."""
    contrast = FORMULAS[formula](lesion, skin)
    cut = float(pd.Series(contrast).dropna().median()) if cut is None else cut
    table = pd.DataFrame({"image_id": ids, "contrast": contrast})
    table["contrast_group"] = contrast_groups(contrast, cut)
    table[COLOURS] = np.hstack([np.asarray(lesion), np.asarray(skin)])
    return table.assign(formula=formula, cut=cut, schema=SCHEMA)


def read_contrast(file: Table) -> tuple[pd.DataFrame, ContrastMeasure]:
    """The file's values, and how they were measured. Its faults are noted, for the caller to raise."""
    file.check_schema(SCHEMA)
    id_column, ratio = file.require(*ID_COLUMNS), file.require("contrast", "contrast_ratio")
    contrast = file.optional_numbers(ratio)
    values = pd.DataFrame({"image_id": file.text(id_column), "contrast": contrast})
    formulas = file.optional_text(column).str.lower() if (column := file.find("formula")) else pd.Series([""])
    cuts = file.optional_numbers(column) if (column := file.find("cut")) else np.array([np.nan])
    formula, cut = sorted(set(formulas.unique()) - {""}), np.unique(cuts[np.isfinite(cuts)]).tolist()
    if len(formula) > 1 or len(cut) > 1:
        raise InputError(f"{file.name} mixes several formulas or cuts. Measure all images in one go.")
    if column := file.find("contrast_group"):
        groups = file.lookup(column, dict.fromkeys(BLANKS, "") | {name: name for name in CONTRASTS})
        file.flag(groups.isna(), f"{column} is not high, low or empty", column)
        values["contrast_group"] = groups.fillna("").astype(TEXT)
        cut = cut if cut and _apply_cut(values, cut[0]) else []
    else:
        cut = cut or [float(values["contrast"].median())]
        values["contrast_group"] = contrast_groups(contrast, cut[0])
    if file.find("formula") and (column := file.find("method")):
        values["contrast_method"] = file.optional_text(column).str.lower()
    if all(map(file.find, COLOURS)):
        values[COLOURS] = np.column_stack([file.optional_numbers(file.require(name)) for name in COLOURS])
    return values, ContrastMeasure(formula[0] if formula else "unstated", cut[0] if cut else None)


def _apply_cut(values: pd.DataFrame, cut: float) -> bool:
    """Where groups and cut disagree, one was edited. Regroup by an edited cut; False if the groups were."""
    contrast, groups = values["contrast"], values["contrast_group"]
    agrees = (
        (groups == "") | ((groups == "high") & (contrast > cut)) | ((groups == "low") & (contrast <= cut))
    )
    # A spreadsheet rounds, which can carry the median image across the cut.
    if (agrees | np.isclose(contrast, cut, rtol=1e-8)).all():
        return True
    by_cut = pd.Series(contrast_groups(contrast.to_numpy(), cut), groups.index).where(groups != "", "")
    groups_overlap = contrast[groups == "low"].max() > contrast[groups == "high"].min()
    if groups_overlap or np.isclose(cut, contrast.median(), rtol=1e-8) or (by_cut[groups != ""] == "").any():
        return False
    values["contrast_group"] = by_cut
    return True


class MeasuredContrast:
    """A contrast table that has been read, and is not yet joined to a benchmark."""

    def __init__(self, source: TableSource) -> None:
        file = read_table(source, [*ID_COLUMNS, "contrast", "contrast_group"])
        self._values, self._measure = read_contrast(file)
        # `contrast` never sees a manifest, so it names each image for its file.
        self._names_files = file.find("formula") is not None and file.find("label") is None
        # Faults may yet quote the ids. The other cells would only take memory.
        self._file = replace(file, cells=file.cells[[file.require(*ID_COLUMNS)]])

    def attach_to(self, table: pd.DataFrame) -> ContrastMeasure:
        """Add its columns to a benchmark table. Images that it lacks get no contrast group."""
        file, id_column = self._file, self._file.require(*ID_COLUMNS)
        rows = find_rows(table, self._values["image_id"], are_files=self._names_files)
        file.flag(rows < 0, "an id that is not in the manifest", id_column)
        file.flag((np.bincount(rows + 1)[rows + 1] > 1) & (rows >= 0), "a repeated id", id_column)
        file.raise_faults()
        places = np.full(len(table), -1)
        places[rows] = np.arange(len(rows))
        values = (
            self._values.drop(columns="image_id").reset_index(drop=True).reindex(places).set_axis(table.index)
        )
        table[values.columns] = values.fillna({"contrast_group": "", "contrast_method": ""})
        if self._measure.formula == "released" and COLOURS[0] in table:
            return replace(self._measure, wcag_cut=add_wcag_groups(table))
        return self._measure
