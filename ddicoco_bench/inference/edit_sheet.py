"""A sheet of some photographs in every edit, across the range of contrast."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.outputs import signed_png
from ddicoco_bench.inference.edits import versions_of
from ddicoco_bench.inference.pictures import Pictures
from ddicoco_bench.labelling.lesion_masks import LesionMasks
from ddicoco_bench.labelling.preview import PREVIEW, TILE
from ddicoco_bench.scoring.intervention import VERSIONS
from ddicoco_bench.stats.sample import Floats

PHOTOGRAPHS, CAPTION = 8, 22


def write_edit_sheet(path: Path, contrast: Floats, pictures: Pictures, masks: LesionMasks) -> None:
    edited = np.argsort(contrast)[: np.count_nonzero(~np.isnan(contrast))]
    rows = edited[np.unique(np.linspace(0, len(edited) - 1, PHOTOGRAPHS).round().astype(int))]
    sheet = Image.new("RGB", (len(VERSIONS) * (TILE + 4), len(rows) * (TILE + CAPTION)), "white")
    draw = ImageDraw.Draw(sheet)
    for line, row in enumerate(rows.tolist()):
        if isinstance(versions := versions_of(row, pictures, masks, TILE), str):
            continue
        for column, (name, image, reached) in enumerate(
            zip(VERSIONS, versions.images, versions.reached, strict=True)
        ):
            x, y = column * (TILE + 4), line * (TILE + CAPTION)
            draw.text((x, y + 4), f"{name}: {reached:.2f}", "black", font_size=13)
            sheet.paste(ImageOps.contain(image, (TILE, TILE)), (x, y + CAPTION))
    write_file(path, signed_png(sheet, PREVIEW))
