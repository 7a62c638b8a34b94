"""A sheet of some photographs in every edit, across the range of contrast."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ddicoco_bench.contrast.edits import VERSION_NAMES, Versions
from ddicoco_bench.contrast.lesion_masks import LesionMasks
from ddicoco_bench.contrast.preview import PREVIEW, TILE
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.outputs import signed_png
from ddicoco_bench.models.pictures import Pictures
from ddicoco_bench.models.responses import versions_of
from ddicoco_bench.stats.sample import Floats

PHOTOGRAPHS, CAPTION, GUTTER = 8, 22, 4
WIDTH = len(VERSION_NAMES) * (TILE + GUTTER)


def write_edit_sheet(path: Path, contrast: Floats, pictures: Pictures, masks: LesionMasks) -> None:
    edited = np.argsort(contrast)[: np.count_nonzero(~np.isnan(contrast))]
    rows = edited[np.unique(np.linspace(0, len(edited) - 1, PHOTOGRAPHS).round().astype(int))]
    each = (versions_of(row, pictures, masks, TILE) for row in rows.tolist())
    strips = [np.asarray(_strip(versions)) for versions in each if isinstance(versions, Versions)]
    write_file(path, signed_png(Image.fromarray(np.vstack(strips)), PREVIEW))


def _strip(versions: Versions) -> Image.Image:
    tiles = [ImageOps.contain(image, (TILE, TILE)) for image in versions.images]
    strip = Image.new("RGB", (WIDTH, CAPTION + tiles[0].height), "white")
    for column, (name, tile, reached) in enumerate(zip(VERSION_NAMES, tiles, versions.reached, strict=True)):
        left = column * (TILE + GUTTER)
        ImageDraw.Draw(strip).text((left, 4), f"{name}: {reached:.2f}", "black", font_size=13)
        strip.paste(tile, (left, CAPTION))
    return strip
