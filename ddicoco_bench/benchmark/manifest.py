"""A user's own benchmark: a folder with `manifest.csv` and, optionally, `contrast.csv`."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.columns import (
    DIAGNOSIS_COLUMNS,
    LABEL_COLUMNS,
    find_tone_column,
    one_spelling,
    read_folds,
    read_labels,
    read_skin_tones,
)
from ddicoco_bench.benchmark.contrast_file import CONTRAST_COLUMNS, MeasuredContrast
from ddicoco_bench.benchmark.folds import deal_patients
from ddicoco_bench.benchmark.patients import (
    PATIENT_COLUMNS,
    check_placeholder,
    find_patient_column,
    patient_names,
)
from ddicoco_bench.benchmark.table import DDICOCO, Benchmark
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.ids import ID_COLUMNS, stems
from ddicoco_bench.files.reading import TABLE_ENDINGS, HubDataset, read_table
from ddicoco_bench.files.table import UNNAMED, Table
from ddicoco_bench.files.text import TEXT

SCHEMA = 1
SYNTHETIC_MARKER = "SYNTHETIC.txt"
PATH_COLUMNS = ("path", "image_path", "img_path", "filepath")


def load_folder(folder: Path) -> Benchmark:
    if (manifest := find_table(folder, "manifest")) is None:
        raise InputError(
            f"{folder} is not a benchmark: it needs a manifest.csv with image_id, path and label. "
            "`ddicoco-bench manifest` makes one from a data set's own table."
        )
    contrast = find_table(folder, "contrast")
    with ThreadPoolExecutor(1) as pool:  # Arrow does most of the work on both, and releases the GIL.
        measured = pool.submit(MeasuredContrast, contrast) if contrast else None
        benchmark = read_manifest(read_table(manifest, [*ID_COLUMNS, *LABEL_COLUMNS]))
    measure = measured.result().attach_to(benchmark.table) if measured else None
    name = folder.resolve().name
    return replace(
        benchmark,
        # Only the pinned workbook may give results that are called DDI-CoCo's.
        name=f"own-{name}" if name.lower() == DDICOCO else name,
        contrast=measure,
        folder=folder,
        synthetic=(folder / SYNTHETIC_MARKER).exists(),
        files=tuple(file.resolve() for file in (manifest, contrast) if file),
    )


def load_frame(frame: pd.DataFrame | HubDataset) -> Benchmark:
    """A manifest in memory, which may hold the columns of a `contrast.csv` too."""
    manifest = read_table(frame, ())
    if "cluster" in manifest.cells and not manifest.find(*PATIENT_COLUMNS):  # As in a prepared dataset.
        manifest = replace(manifest, cells=manifest.cells.rename(columns={"cluster": "patient_id"}))
    has_contrast = manifest.find("contrast") is not None
    own = manifest.cells.drop(columns=manifest.find_all(*CONTRAST_COLUMNS) if has_contrast else [])
    benchmark = read_manifest(Table(manifest.name, own, manifest.unit))
    measure = MeasuredContrast(manifest).attach_to(benchmark.table) if has_contrast else None
    return replace(benchmark, contrast=measure, folder=Path() if "path" in benchmark.table else None)


def find_table(folder: Path, stem: str) -> Path | None:
    names = {f"{stem}.{ending}" for ending in TABLE_ENDINGS}
    found = sorted(path for path in folder.glob("*") if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def read_manifest(manifest: Table) -> Benchmark:
    manifest.check_schema(SCHEMA)
    columns = {
        "image_id": (id_column := manifest.require(*ID_COLUMNS)),
        "label": (label_column := manifest.require(*LABEL_COLUMNS)),
        "path": manifest.find(*PATH_COLUMNS),
        "diagnosis": manifest.find(*DIAGNOSIS_COLUMNS),
        "skin_tone": find_tone_column(manifest),
        "fold": manifest.find("fold"),
    }
    ids = manifest.text(id_column)
    ids = ids if manifest.find("image_id") else stems(ids)
    manifest.flag(ids == "", f"no {id_column}")
    order = ids.array.argsort()
    in_order = ids.array.take(order)
    if (in_order[1:] == in_order[:-1]).any():
        manifest.flag(ids.duplicated(keep=False) & (ids != ""), f"a repeated {id_column}", id_column)
    table = pd.DataFrame({"image_id": ids, "label": read_labels(manifest, label_column)})
    if column := columns["path"]:
        table["path"] = manifest.text(column).str.replace("\\", "/")
    if column := columns["diagnosis"]:
        table["diagnosis"] = one_spelling(manifest.optional_text(column))
    if column := columns["skin_tone"]:
        table["skin_tone"] = read_skin_tones(manifest, column)
    if column := columns["fold"]:
        table["fold"] = read_folds(manifest, column)

    used = {*filter(None, columns.values()), UNNAMED, *manifest.find_all("schema")}
    patient_column = find_patient_column(manifest, used)
    former, notes = _add_patients(table, manifest, patient_column, id_column)
    manifest.raise_faults()
    if unused := [name for name in manifest.cells.columns if name not in {*used, patient_column}]:
        notes.append(f"Manifest columns that only --by uses: {', '.join(unused)}.")

    others = manifest.cells.drop(columns=manifest.find_all("schema", *table.columns.drop("cluster")))
    return Benchmark(
        "own",
        table.take(order).reset_index(drop=True),
        other_columns=others.take(order).reset_index(drop=True),
        has_patients=patient_column is not None,
        former_split=None if former is None else former.take(order).reset_index(drop=True),
        notes=tuple(notes),
    )


def _add_patients(
    table: pd.DataFrame, manifest: Table, column: str | None, id_column: str
) -> tuple[pd.DataFrame | None, list[str]]:
    """Add `cluster` and, if it is lacking, `fold`. Returns `Benchmark.former_split`, and notes."""
    nobody = pd.Series("", table.index, TEXT)
    names = patient_names(manifest, column) if column else nobody
    is_documented = column is not None and column == manifest.find(*PATIENT_COLUMNS)
    former_names = manifest.optional_text(column).str.lower() if column and is_documented else nobody
    former = None if names.equals(former_names) else _split(table, former_names)
    table[["cluster", "fold"]] = _split(table, names)
    if column is None:
        return former, []

    check_placeholder(manifest, column, names)
    notes = [] if is_documented else [f"Images with one {column!r} count as one patient's."]
    is_spread = table.groupby("cluster")["fold"].transform("nunique") > 1
    if is_documented:
        manifest.flag(is_spread, "one patient's images in different folds", id_column)
    elif is_spread.any():
        patients = count(table["cluster"][is_spread].nunique(), "patient")
        notes.append(f"The manifest's folds split {patients}, so fine-tuned scores may be too high.")
    return former, notes


def _split(table: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """Each image's cluster and fold. An image with no name is a patient of its own."""
    patients = "patient " + names
    if (is_nameless := names == "").any():
        patients = patients.mask(is_nameless, "image " + table["image_id"])
    cluster, distinct = patients.factorize(sort=True)
    labels = table["label"].to_numpy(np.int64)
    folds = table["fold"] if "fold" in table else deal_patients(cluster, distinct.tolist(), labels)
    return pd.DataFrame({"cluster": cluster, "fold": folds}, table.index)
