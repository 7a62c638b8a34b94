"""DDI-CoCo, from its authors' workbook."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.columns import read_labels, read_skin_tones
from ddicoco_bench.benchmark.factors import FITZPATRICK
from ddicoco_bench.benchmark.metadata import check_metadata
from ddicoco_bench.benchmark.table import (
    DDICOCO,
    LESION_COLOUR,
    SKIN_COLOUR,
    Benchmark,
    BuiltIn,
    ContrastMeasure,
    add_wcag_groups,
)
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.cache import sha256_of
from ddicoco_bench.files.downloads import Download
from ddicoco_bench.files.ids import stems
from ddicoco_bench.files.reading import read_table

WORKBOOK = Download(
    "https://raw.githubusercontent.com/charismaticchiu/DDI-CoCo/"
    "c90899ce8921f5b6c7bb493f20e1faa0337050c9/DDI-CoCo.xlsx",
    "6c8eb3587ac53af623ea17426e398e382cdc5fe9752d8630cbdb5459daffad13",
)
# Found by Gröger et al., arXiv 2309.06961. DDI publishes no patient ids.
NEAR_DUPLICATES = {259: 62, 405: 291, 406: 292, 407: 293, 364: 296, 546: 297}
WHERE_TO_GET_DDI = (
    "DDI's images are not here. Register at https://ddi-dataset.github.io, download them, and give the "
    "zip or folder to --images or DDICOCO_IMAGES."
)


def workbook_path(annotations: str | os.PathLike[str] | None = None) -> Path:
    """The pinned workbook: the given copy, the one in `DDICOCO_ANNOTATIONS`, or the download."""
    if not (local := annotations or os.environ.get("DDICOCO_ANNOTATIONS")):
        return WORKBOOK.fetch("Or name your copy with --annotations or DDICOCO_ANNOTATIONS.")
    path = Path(local).expanduser()
    if not path.is_file() or sha256_of(path) != WORKBOOK.sha256:
        problem = (
            "has the wrong checksum; even saving it again changes it" if path.is_file() else "is missing"
        )
        raise InputError(
            f"The workbook {path} {problem}.\n"
            f"Fetch    {WORKBOOK.url}\nSHA-256  {WORKBOOK.sha256}\nand give its path to --annotations."
        )
    return path


def load_ddicoco(annotations: str | os.PathLike[str] | None = None) -> Benchmark:
    sheet = read_table(path := workbook_path(annotations), ["DDI_file", "contrast"])
    ids = stems(sheet.text("DDI_file"))
    folds = json.loads(Path(__file__).with_name("ddicoco_folds.json").read_text())["folds"]
    fold_of = {image_id: fold for fold, members in enumerate(folds) for image_id in members}
    table = pd.DataFrame(
        {
            "image_id": ids,
            "label": read_labels(sheet, "malignant"),
            "diagnosis": sheet.text("disease"),
            "skin_tone": read_skin_tones(sheet, "skin_tone"),
            "contrast": sheet.numbers("contrast"),
            "contrast_group": sheet.optional_text("contrast_bin2"),
            "fold": ids.map(fold_of),
            "cluster": [NEAR_DUPLICATES.get(int(image_id), int(image_id)) for image_id in ids],
        }
    )
    for columns, region in ((LESION_COLOUR, "fgd"), (SKIN_COLOUR, "bgd")):
        for column, channel in zip(columns, "RGB", strict=True):
            table[column] = sheet.numbers(f"AVERAGE_{channel}_{region}").astype(np.int64)
    table = table.sort_values("image_id", ignore_index=True)
    measure = ContrastMeasure("released", float(table["contrast"].median()), add_wcag_groups(table))
    return Benchmark(DDICOCO, table, measure, files=(path.resolve(),), built_in=DDI_COCO)


def find_images() -> Path:
    if not (source := os.environ.get("DDICOCO_IMAGES")):
        raise InputError(WHERE_TO_GET_DDI)
    return Path(source).expanduser()


DDI_COCO = BuiltIn(
    name=DDICOCO,
    title="DDI-CoCo",
    source="DDI",
    read=load_ddicoco,
    find_images=find_images,
    check_images=check_metadata,
    skin_tone=FITZPATRICK,
    melanomas=("melanoma", "melanoma-acral-lentiginous", "melanoma-in-situ", "nodular-melanoma-(nm)"),
    card=("README.md", "skin_colour.png"),
    limits=(
        "DDI's 656 images come from 570 patients, so the intervals may be a little narrow.",
        "DDI-CoCo's released contrast score is not the WCAG ratio that its paper names.",
    ),
    citation="Daneshjou and others, Disparities in Dermatology AI Performance on a Diverse, Curated Clinical "
    "Image Set, Science Advances, 2022.",
)
