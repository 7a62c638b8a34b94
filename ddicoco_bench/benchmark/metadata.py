"""Checking DDI's own `ddi_metadata.csv` against the annotations."""

from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.columns import LABEL_COLUMNS, read_labels, read_skin_tones
from ddicoco_bench.benchmark.table import Benchmark, find_rows
from ddicoco_bench.errors import count, some
from ddicoco_bench.files.ids import ID_COLUMNS
from ddicoco_bench.files.reading import TABLE_ENDINGS, parse_table
from ddicoco_bench.progress import tell


def check_metadata(benchmark: Benchmark, source: Path) -> None:
    """Refuse a download whose labels are not the annotated ones."""
    from ddicoco_bench.files.images import list_files  # Scoring should not wait for Pillow.

    files = [f for f in list_files(source.expanduser(), TABLE_ENDINGS) if "ddi_metadata" in f.name.lower()]
    for file in files:
        metadata = parse_table(str(file), file.read_bytes(), [*ID_COLUMNS, "malignant", "disease"])
        id_column = metadata.require(*ID_COLUMNS)
        rows = find_rows(benchmark.table, metadata.text(id_column))
        metadata.flag(rows < 0, "an id that the annotations lack", id_column)
        metadata.flag(pd.Series(rows).duplicated(keep=False) & (rows >= 0), "a repeated id", id_column)
        theirs = {
            "label": read_labels(metadata, metadata.require(*LABEL_COLUMNS)),
            "skin_tone": read_skin_tones(metadata, metadata.require("skin_tone")),
            "diagnosis": metadata.text(metadata.require("disease", "diagnosis")).str.lower(),
        }
        for name, values in theirs.items():
            differs = np.asarray(values) != benchmark.table[name].to_numpy()[rows]
            metadata.flag(differs & (rows >= 0), f"another {name} than the annotations give", id_column)
        if len(missing := benchmark.table["image_id"].drop(rows[rows >= 0])):
            metadata.faults.append(f"no row for {count(len(missing), 'image')}: {some(missing)}")
        metadata.raise_faults()
    if not files:
        tell("No ddi_metadata.csv lies with the images, so they are matched by name alone.")
