"""MILK10k's clinical photographs: ISIC's three tables and its zip, with our contrast, clusters and folds."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.contrast_file import MeasuredContrast
from ddicoco_bench.benchmark.factors import MILK_TONES
from ddicoco_bench.benchmark.table import Benchmark, BuiltIn, table_checksum
from ddicoco_bench.benchmark.vocabulary import split_classes
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.downloads import download, downloads_folder
from ddicoco_bench.files.reading import read_table
from ddicoco_bench.files.table import Table
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.progress import tell

ADDRESS = "https://isic-archive.s3.amazonaws.com/challenges/milk10k/"
IMAGES_ZIP = "MILK10k_Training_Input.zip"
# Our own part. `baselines/milk10k_split.py` and `milk10k_contrast.py` make these.
SPLIT_FILE = Path(__file__).with_name("milk10k_split.csv")
CONTRAST_FILE = Path(__file__).with_name("milk10k_contrast.csv")

BEFORE_DOWNLOAD = (
    "Downloading MILK10k's images from ISIC: 314 MB, once. They are the MILK study team's "
    "(doi:10.34970/648456), under CC BY-NC 4.0: give credit, and make no commercial use of them."
)
OWN_COPY = "Or put MILK10k's own downloads in a folder, and name it in DDICOCO_MILK10K."
SCALE_NOTE = "Skin tones are MILK10k's own, from 0 (darkest) to 5 (lightest), and not Fitzpatrick types."

TONE_GROUPS = {"0": "0-2", "1": "0-2", "2": "0-2", "3": "3", "4": "4-5", "5": "4-5"}
DIAGNOSES = {
    "AKIEC": "squamous cell carcinoma in situ",
    "BCC": "basal cell carcinoma",
    "MAL_OTH": "other malignant",
    "MEL": "melanoma",
    "SCCKA": "squamous cell carcinoma or keratoacanthoma",
    "BEN_OTH": "other benign",
    "BKL": "benign keratinocytic lesion",
    "DF": "dermatofibroma",
    "INF": "inflammatory or infectious",
    "NV": "nevus",
    "VASC": "vascular lesion",
}
# ISIC counts these in AKIEC. They are benign here, as in DDI.
ACTINIC_KERATOSIS = "actinic keratosis"


def _clinical_images(table: Table) -> pd.DataFrame:
    names = ["isic_id", "lesion_id", "skin_tone_class", "sex", "site", "image_manipulation"]
    images = pd.DataFrame({name: table.optional_text(table.require(name)) for name in names})
    images["skin_tone_class"] = images["skin_tone_class"].str.removesuffix(".0")
    images["age"] = table.numbers(table.require("age_approx"))
    return images[table.text(table.require("image_type")).str.lower().str.startswith("clinical")]


def _classes(table: Table) -> pd.DataFrame:
    one_hot = np.column_stack([table.numbers(table.require(short)) for short in DIAGNOSES])
    table.flag(~np.isin(one_hot, (0, 1)).all(axis=1) | (one_hot.sum(axis=1) != 1), "not exactly one class")
    table.raise_faults()
    diagnoses = np.array(list(DIAGNOSES.values()))[one_hot.argmax(axis=1)]
    return pd.DataFrame({"lesion_id": table.text(table.require("lesion_id")), "diagnosis": diagnoses})


def _full_diagnoses(table: Table) -> pd.DataFrame:
    images = pd.DataFrame({name: table.text(table.require(name)) for name in ("isic_id", "diagnosis_full")})
    return images.assign(is_actinic=images["diagnosis_full"].str.lower().str.contains(ACTINIC_KERATOSIS))


@dataclass(frozen=True)
class OfficialTable:
    """It is pinned by the columns that results rest on, so that a copy saved another way still serves."""

    name: str
    extract: Callable[[Table], pd.DataFrame]
    pinned: tuple[str, ...]
    sha256: str

    def read(self, path: Path) -> pd.DataFrame:
        rows = self.extract(read_table(path, self.pinned)).sort_values(self.pinned[0], ignore_index=True)
        if table_checksum(rows[list(self.pinned)]) != self.sha256:
            raise InputError(
                f"{path} does not hold the ids, diagnoses and skin tones that this benchmark was made from. "
                "It was cut short or edited, or ISIC has changed it."
            )
        return rows

    def locate(self) -> Path:
        if folder := _own_copy():
            if found := _find_below(folder, self.name):
                return found
            raise InputError(
                f"DDICOCO_MILK10K names {folder}, which lacks {self.name}. Fetch {ADDRESS}{self.name}"
            )
        if not (path := downloads_folder() / self.name).is_file():
            download(ADDRESS + self.name, path, self.read, OWN_COPY)
        return path


TABLES = (
    OfficialTable(
        "MILK10k_Training_Metadata.csv",
        _clinical_images,
        ("isic_id", "lesion_id", "skin_tone_class"),
        "e5a1c5e805e95230d4eb4471f0cfc0479a0d4faa265f8ad203cd7da64e3a558d",
    ),
    OfficialTable(
        "MILK10k_Training_GroundTruth.csv",
        _classes,
        ("lesion_id", "diagnosis"),
        "1cc19041672e61e9c9f1ae1f99c6ab520e8e2e6f589227217b66fda540061c01",
    ),
    OfficialTable(
        "MILK10k_Training_Supplement.csv",
        _full_diagnoses,
        ("isic_id", "is_actinic"),
        "890bd6b5e78065399fd362678bd4e2be0bc9c6d5f551e721761a0d25eac90e02",
    ),
)


def read_official_tables() -> tuple[pd.DataFrame, list[Path]]:
    """One row for each clinical image, in order of id, and the files that were read."""
    paths = [table.locate() for table in TABLES]
    images, classes, full = (table.read(path) for table, path in zip(TABLES, paths, strict=True))
    rows = images.merge(classes, on="lesion_id").merge(full, on="isic_id")
    diagnoses = rows["diagnosis"].mask(rows.pop("is_actinic"), ACTINIC_KERATOSIS).astype(TEXT)
    rows = rows.rename(columns={"isic_id": "image_id"}).assign(
        diagnosis=diagnoses,
        label=diagnoses.isin(split_classes("MILK10k", diagnoses.unique().tolist()).malignant).astype(
            np.int64
        ),
        skin_tone=rows["skin_tone_class"].map(TONE_GROUPS).astype(TEXT),
    )
    return rows, paths


def load_milk10k(_annotations: Path | None = None) -> Benchmark:
    rows, paths = read_official_tables()
    others = rows[["skin_tone_class", "diagnosis_full"]]
    table = rows.drop(columns=["lesion_id", *others.columns])
    table[["cluster", "fold"]] = _split().loc[table["image_id"], ["cluster", "fold"]].to_numpy()
    measure = MeasuredContrast(CONTRAST_FILE).attach_to(table)
    return Benchmark(
        MILK10K.name,
        table,
        measure,
        other_columns=others,
        files=tuple(path.resolve() for path in (*paths, SPLIT_FILE, CONTRAST_FILE)),
        notes=(SCALE_NOTE,),
        built_in=MILK10K,
    )


def find_images() -> Path:
    if folder := _own_copy():
        return _find_below(folder, IMAGES_ZIP) or folder
    if not (path := downloads_folder() / IMAGES_ZIP).is_file():
        tell(BEFORE_DOWNLOAD)
        download(ADDRESS + IMAGES_ZIP, path, _check_zip, OWN_COPY)
    return path


def _split() -> pd.DataFrame:
    return pd.read_csv(SPLIT_FILE, index_col="image_id")


def _own_copy() -> Path | None:
    return Path(folder).expanduser() if (folder := os.environ.get("DDICOCO_MILK10K")) else None


def _find_below(folder: Path, name: str) -> Path | None:
    if not folder.is_dir():
        raise InputError(f"DDICOCO_MILK10K names {folder}, which is not a folder.")
    if (folder / name).is_file():
        return folder / name
    return min((path for path in folder.rglob("*") if path.name.lower() == name.lower()), default=None)


def _check_zip(path: Path) -> None:
    """Reading a member compares it with the checksum that the zip holds."""
    from ddicoco_bench.benchmark.images import match_files  # Scoring should not wait for Pillow.

    files = match_files(_split().index.to_series().astype(TEXT), path)
    if missing := files.count(None):
        raise InputError(f"the zip lacks {count(missing, 'image')}.")
    for file in filter(None, files):
        file.read_bytes()


MILK10K = BuiltIn(
    name="milk10k",
    title="MILK10k",
    source="MILK10k",
    read=load_milk10k,
    find_images=find_images,
    skin_tone=MILK_TONES,
    melanomas=(DIAGNOSES["MEL"],),
    card=("milk10k.md",),
    limits=(
        "MILK10k names no patients, so the intervals may be too narrow, and fine-tuned models flattered.",
        "Two thirds of its lesions are cancers, and most of those are basal cell carcinomas.",
        "Only 111 of its images have tone 0 or 1, so it says little about the darkest skin.",
        "Its overlap with ISIC 2019, and with other training data, is unknown.",
    ),
    citation="MILK study team, MILK10k, ISIC Archive, 2025, doi:10.34970/648456. CC BY-NC 4.0.",
)
