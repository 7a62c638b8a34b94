"""ISIC 2019, the paper's training set, in the layouts that people have it in."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.images import match_files
from ddicoco_bench.benchmark.vocabulary import side_of
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.ids import ID_COLUMNS, id_keys, match_ids, stems
from ddicoco_bench.files.images import StoredFile, list_files
from ddicoco_bench.files.reading import TABLE_ENDINGS, read_table

ISIC_IMAGES = 25_331
CLASSES = ("mel", "bcc", "scc", "nv", "ak", "bkl", "df", "vasc")
WHERE_TO_GET_ISIC = (
    "ISIC 2019 is not here. Download its training images, ground truth and metadata from "
    "https://challenge.isic-archive.com/data/#2019 into one folder, and give that to --isic or DDICOCO_ISIC. "
    "--init imagenet does without it."
)


@dataclass(frozen=True)
class Isic:
    table: pd.DataFrame  # `image_id`, `label` and `lesion`, sorted by id.
    files: list[StoredFile | None]


def load_isic(folder: Path) -> Isic:
    """The tables and images anywhere below a folder. With one folder a class, the tables are optional."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. {WHERE_TO_GET_ISIC}")
    # People also point at the folder of images, whose tables lie one level up.
    tables = [file.path for file in list_files(folder, TABLE_ENDINGS)]
    tables += sorted(folder.resolve().parent.glob("ISIC_2019_Training_*.csv"))
    truth = _named(tables, "groundtruth")
    table = _read_truth(truth) if truth else _from_class_folders(folder)
    table = table.assign(image_id=stems(table["image_id"]).str.removesuffix("_downsampled"))
    table = table.sort_values("image_id", ignore_index=True)
    table["lesion"] = table["image_id"]
    if path := _named(tables, "metadata"):
        metadata = read_table(path, [*ID_COLUMNS, "lesion_id"])
        rows = match_ids(metadata.text(metadata.require(*ID_COLUMNS)), table["image_id"])
        lesions = metadata.optional_text(metadata.require("lesion_id")).to_numpy()
        known = (rows >= 0) & (lesions != "")
        table.loc[rows[known], "lesion"] = lesions[known]
    files = match_files(table["image_id"], folder)
    if not any(files) and (
        zips := [z.path for z in list_files(folder, ("zip",)) if "training_input" in z.name.lower()]
    ):
        files = match_files(table["image_id"], zips[0])
    return Isic(table, files)


def _named(tables: list[Path], word: str) -> Path | None:
    names = {path: path.stem.lower().replace("_", "").replace(" ", "") for path in tables}
    found = [path for path, name in names.items() if word in name and "test" not in name]
    return min(found, key=lambda path: "2019" not in path.name, default=None)


def _read_truth(path: Path) -> pd.DataFrame:
    truth = read_table(path, [*ID_COLUMNS, *CLASSES])
    id_column = truth.require(*ID_COLUMNS)
    classes = np.array([truth.answers(truth.require(name)) for name in CLASSES])
    truth.flag(classes.sum(axis=0) != 1, "not exactly one class marked 1", id_column)
    truth.flag(id_keys(truth.text(id_column)).duplicated(keep=False), "a repeated id", id_column)
    truth.raise_faults()
    malignant = classes[[side_of(name) == "malignant" for name in CLASSES]].sum(axis=0).astype(np.int64)
    return pd.DataFrame({"image_id": truth.text(id_column), "label": malignant})


def _from_class_folders(folder: Path) -> pd.DataFrame:
    files = [file.path for file in list_files(folder)]
    rows = [
        (path.name, int(side_of(name) == "malignant"))
        for path in files
        if (name := path.parent.name.lower()) in CLASSES
    ]
    if not rows or len(rows) < len(files):
        raise InputError(
            f"{folder} has no ISIC_2019_Training_GroundTruth.csv, and its images are not all in folders "
            f"named for their class ({', '.join(CLASSES).upper()})."
        )
    table = pd.DataFrame(rows, columns=["image_id", "label"])
    if (repeated := id_keys(table["image_id"]).duplicated()).any():
        raise InputError(f"{folder} holds {table['image_id'][repeated].iloc[0]} more than once.")
    return table
