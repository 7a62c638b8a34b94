"""Write the contrast that the package ships for MILK10k.

    python baselines/milk10k_contrast.py [CONTRAST.csv]

The file is what `ddicoco-bench contrast` wrote for the clinical images. Without one, they are measured here.
Another processor's arithmetic moves a few values, so they are shipped, and users do not measure them.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from ddicoco_bench import measure_contrast
from ddicoco_bench.benchmark.contrast_file import COLOURS
from ddicoco_bench.benchmark.images import match_files
from ddicoco_bench.benchmark.milk10k import CONTRAST_FILE, find_images, read_official_tables
from ddicoco_bench.files.writing import write_csv

KEPT = ["image_id", "contrast", "contrast_group", *COLOURS, "formula", "cut", "schema", "reason", "method"]


def measured(ids):
    """The download holds dermoscopic images too, which must not move the median."""
    with tempfile.TemporaryDirectory() as clinical:
        for file in match_files(ids, find_images()):
            Path(clinical, file.name).write_bytes(file.read_bytes())
        return measure_contrast(clinical)


if __name__ == "__main__":
    ids = read_official_tables()[0]["image_id"]
    table = pd.read_csv(sys.argv[1]) if sys.argv[1:] else measured(ids)
    if table["image_id"].tolist() != ids.tolist():
        sys.exit("That file is not of MILK10k's clinical images.")
    write_csv(CONTRAST_FILE, table[KEPT])
