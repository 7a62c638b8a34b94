"""A benchmark's table and the user's own images, as the Parquet files that `datasets` reads."""

from itertools import batched
from pathlib import Path
from typing import Any

import datasets
import pandas as pd
import pyarrow
from pandas.api.types import is_float_dtype, is_integer_dtype
from pyarrow import parquet

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, raise_faults
from ddicoco_bench.files.cache import sha256_of
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.files.stripping import without_metadata
from ddicoco_bench.progress import cores, map_on_cores

BATCH_SIZE = 32
FAULTS_SHOWN = 50


def write_shards(folder: Path, benchmark: Benchmark, files: list[StoredFile]) -> dict[str, list[str]]:
    """One file a fold. Returns their paths from the folder. All unreadable images are reported at once."""
    table = benchmark.public_table()
    if benchmark.has_patients:  # A number of our own, which tells no one who the patient is.
        table = table.assign(cluster=benchmark.table["cluster"])
    (folder / "data").mkdir()
    drafts, faults = {}, []
    for fold, rows in table.groupby("fold"):
        drafts[f"fold{fold}"] = draft = folder / "data" / f"fold{fold}.parquet"
        faults += _write(draft, rows, [files[row] for row in rows.index])
    raise_faults("The images", faults[:FAULTS_SHOWN])
    # `load_dataset` keys its cache on the names, not on the files: new rows need new names.
    checksums = map_on_cores(sha256_of, list(drafts.values()), "Naming files")
    names = {fold: f"data/{fold}-{own[:16]}.parquet" for fold, own in zip(drafts, checksums, strict=True)}
    for fold, draft in drafts.items():
        draft.rename(folder / names[fold])
    return {fold: [name] for fold, name in names.items()}


def _write(path: Path, rows: pd.DataFrame, files: list[StoredFile]) -> list[str]:
    faults = []

    def encode(file: StoredFile) -> dict[str, bytes] | None:
        try:
            return {"bytes": without_metadata(file)}
        except InputError as error:
            faults.append(str(error))
            return None

    # The next batch is checked while this one is written.
    images = map_on_cores(encode, files, path.stem.title(), ahead=BATCH_SIZE + cores())
    records = ({"image": image, **row} for row, image in zip(rows.to_dict("records"), images, strict=True))
    schema = _features(rows).arrow_schema
    # The images are compressed already, and no two are alike.
    plain: dict[str, Any] = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    with parquet.ParquetWriter(path, schema, **plain) as writer:
        for batch in batched(records, BATCH_SIZE, strict=False):
            writer.write_table(pyarrow.Table.from_pylist(list(batch), schema))
    return sorted(faults)


def _features(table: pd.DataFrame) -> datasets.Features:
    def kind(column: pd.Series) -> str:
        return "float64" if is_float_dtype(column) else "int64" if is_integer_dtype(column) else "string"

    features: dict[Any, Any] = {name: datasets.Value(kind(column)) for name, column in table.items()}
    features["label"] = datasets.ClassLabel(names=["benign", "malignant"])
    return datasets.Features({"image": datasets.Image(mode="RGB"), **features})
