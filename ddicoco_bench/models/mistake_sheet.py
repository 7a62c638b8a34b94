"""A sheet of the photographs that a model gets most wrong."""

import math
from pathlib import Path

import pandas as pd
from PIL import Image, ImageDraw, ImageOps

from ddicoco_bench.contrast.preview import ACROSS, GUTTER, PREVIEW, TILE
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.outputs import signed_png
from ddicoco_bench.models.pictures import Pictures

EACH_KIND, HEADING, CAPTION = 24, 30, 52
WIDTH = ACROSS * (TILE + GUTTER) + GUTTER


def write_mistake_sheet(path: Path, mistakes: pd.DataFrame, pictures: Pictures, groups: list[str]) -> None:
    """`mistakes` has each image's `row` in the benchmark, and the columns `groups`."""
    parts = [
        _part(kind, mistakes[mistakes["mistake"] == kind], pictures, groups)
        for kind in ("missed cancer", "false alarm")
    ]
    sheet = Image.new("RGB", (WIDTH, sum(part.height for part in parts)))
    sheet.paste(parts[0])
    sheet.paste(parts[1], (0, parts[0].height))
    write_file(path, signed_png(sheet, PREVIEW))


def _part(kind: str, mistakes: pd.DataFrame, pictures: Pictures, groups: list[str]) -> Image.Image:
    worst = mistakes.head(EACH_KIND).to_dict("records")
    part = Image.new("RGB", (WIDTH, HEADING + math.ceil(len(worst) / ACROSS) * (TILE + CAPTION)), "white")
    draw = ImageDraw.Draw(part)
    draw.text(
        (GUTTER, 6),
        f"{kind.capitalize()}s: the worst {len(worst)} of {len(mistakes):,}",
        "black",
        font_size=16,
    )
    for place, image in enumerate(worst):
        x, y = GUTTER + place % ACROSS * (TILE + GUTTER), HEADING + place // ACROSS * (TILE + CAPTION)
        tile = ImageOps.contain(pictures.read(image["row"], TILE), (TILE, TILE))
        part.paste(tile, (x, y))
        score = "no answer" if math.isnan(image["score"]) else f"{image['score']:.3g}"
        own_groups = ", ".join(str(image[name]) for name in groups if pd.notna(image[name]))
        lines = [f"{image['image_id'][:24]}: {score}", str(image.get("diagnosis", ""))[:36], own_groups[:36]]
        draw.text((x, y + tile.height + 2), "\n".join(lines), "black", font_size=12, spacing=2)
    return part
