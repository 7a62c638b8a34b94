"""A user's own benchmark: a folder with `manifest.csv` and, optionally, `contrast.csv`."""

from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.columns import (
    LABEL_COLUMNS,
    TONE_COLUMNS,
    one_spelling,
    read_folds,
    read_labels,
    read_skin_tones,
)
from ddicoco_bench.benchmark.contrast_file import attach_contrast
from ddicoco_bench.benchmark.folds import assign_folds
from ddicoco_bench.benchmark.table import DDICOCO, Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.ids import ID_COLUMNS, stems
from ddicoco_bench.files.reading import TABLE_ENDINGS, read_table

SYNTHETIC_MARKER = "SYNTHETIC.txt"
PATH_COLUMNS = ("path", "image_path", "img_path", "filepath")


def load_folder(folder: Path) -> Benchmark:
    if (manifest := _find_table(folder, "manifest")) is None:
        raise InputError(
            f"{folder} is not a benchmark: it needs a manifest.csv with image_id, path and label. "
            "`ddicoco-bench demo` writes an example."
        )
    table, other_columns = _read_manifest(manifest)
    contrast = _find_table(folder, "contrast")
    measure = attach_contrast(table, contrast) if contrast else None
    name = folder.resolve().name
    # Only the pinned workbook may give results that are called DDI-CoCo's.
    name = f"own-{name}" if name.lower() == DDICOCO else name
    return Benchmark(name, table, measure, folder, (folder / SYNTHETIC_MARKER).exists(), other_columns)


def _find_table(folder: Path, stem: str) -> Path | None:
    names = {f"{stem}.{ending}" for ending in TABLE_ENDINGS}
    found = sorted(path for path in folder.glob("*") if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def _read_manifest(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    manifest = read_table(path, [*ID_COLUMNS, *LABEL_COLUMNS])
    id_column = manifest.require(*ID_COLUMNS)
    ids = manifest.text(id_column)
    ids = ids if manifest.find("image_id") else stems(ids)
    manifest.flag(ids == "", f"no {id_column}")
    manifest.flag(ids.duplicated(keep=False) & (ids != ""), f"a repeated {id_column}", id_column)
    table = pd.DataFrame({"image_id": ids, "label": read_labels(manifest, manifest.require(*LABEL_COLUMNS))})
    if column := manifest.find(*PATH_COLUMNS):
        table["path"] = manifest.text(column).str.replace("\\", "/")
    if column := manifest.find("diagnosis", "disease"):
        table["diagnosis"] = one_spelling(manifest.optional_text(column))
    if column := manifest.find(*TONE_COLUMNS):
        table["skin_tone"] = read_skin_tones(manifest, column)
    patients = "image " + ids
    if column := manifest.find("patient_id", "patient"):
        named = manifest.optional_text(column).str.lower()
        patients = patients.where(named == "", "patient " + named)
    table["cluster"] = patients.factorize(sort=True)[0]
    if column := manifest.find("fold"):
        table["fold"] = read_folds(manifest, column)
        spread = table.groupby("cluster")["fold"].transform("nunique") > 1
        manifest.flag(spread, "one patient's images in different folds", id_column)
    else:
        table["fold"] = assign_folds(patients, table["label"].to_numpy(np.int64))
    manifest.raise_faults()
    table = table.sort_values("image_id")
    others = manifest.cells.drop(columns=manifest.find_all(*table.columns.drop("cluster"))).loc[table.index]
    return table.reset_index(drop=True), others.reset_index(drop=True)
