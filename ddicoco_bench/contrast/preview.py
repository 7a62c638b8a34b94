"""A sheet of tiles that shows which pixels were measured. It holds the photographs themselves."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from ddicoco_bench.benchmark.table import LESION_COLOUR, SKIN_COLOUR
from ddicoco_bench.contrast.points import Label
from ddicoco_bench.contrast.regions import Regions
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.ids import match_ids
from ddicoco_bench.files.outputs import Kind, signed_png
from ddicoco_bench.files.text import TEXT

PREVIEW = Kind.signed("preview")
TILE, CAPTION, GUTTER = 220, 44, 8
ACROSS, TILES = 6, 36
OUTLINES = {"lesion": "#FFE600", "skin": "#00C8FF"}


def choose_rows(table: pd.DataFrame, ids: Sequence[str]) -> list[int]:
    """Those named; or else the least sure of the found lesions; or else some across the contrast range."""
    measured = table["contrast"].dropna().sort_values(kind="stable").index
    looked_at = table["confidence"].dropna().sort_values(kind="stable").index
    if ids:
        rows = match_ids(pd.Series(ids, dtype=TEXT), table["image_id"])
        shown = measured.union(looked_at)
        if lacking := [name for name, row in zip(ids, rows, strict=True) if row not in shown]:
            raise InputError(f"There is no measurement to preview for {some(lacking)}.")
        return rows.tolist()
    # Half the sheet is kept for those that did get a value, since a wrong one does more harm than none.
    unsure = looked_at.difference(measured, sort=False)[: TILES // 2].tolist()
    least_sure = [*unsure, *looked_at.intersection(measured, sort=False)][:TILES]
    rest = measured.difference(looked_at, sort=False)
    spread = np.linspace(0, len(rest) - 1, min(TILES - len(least_sure), len(rest))).round().astype(int)
    return [*least_sure, *rest[spread]]


def regions_view(image: Image.Image, regions: Regions) -> Image.Image:
    left, top, right, bottom = regions.box
    scale = TILE / max(right - left, bottom - top)
    view = image.resize(
        (math.ceil((right - left) * scale), math.ceil((bottom - top) * scale)), box=regions.box
    )
    for region, colour in zip((regions.interior, regions.ring), OUTLINES.values(), strict=True):
        area = Image.fromarray(region).convert("L").resize(view.size, Image.Resampling.NEAREST)
        view.paste(colour, mask=area.filter(ImageFilter.FIND_EDGES))
    return view


def points_view(image: Image.Image, label: Label) -> Image.Image:
    view = ImageOps.contain(image, (TILE, TILE))
    scale, draw = view.width / image.width, ImageDraw.Draw(view)
    for point in label.points:
        draw.circle((point.x * scale, point.y * scale), 4, outline=OUTLINES[point.region], width=2)
    return view


def write_sheet(path: Path, table: pd.DataFrame, views: Iterable[Image.Image | None]) -> None:
    width, height = TILE + GUTTER, TILE + CAPTION + GUTTER
    size = (max(min(len(table), ACROSS), 2) * width + GUTTER, math.ceil(len(table) / ACROSS) * height + 28)
    sheet = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(sheet)
    draw.text(
        (GUTTER, 6),
        "Yellow: lesion. Blue: skin. Swatches: the lesion's colour on the skin's.",
        "black",
        font_size=13,
    )
    for index, (row, view) in enumerate(zip(table.to_dict("records"), views, strict=True)):
        x, y = GUTTER + index % ACROSS * width, 28 + index // ACROSS * height
        if view:
            sheet.paste(view, (x, y + TILE - view.height))
        for inset, columns in () if row["reason"] else ((0, SKIN_COLOUR), (10, LESION_COLOUR)):
            square = (x + inset, y + TILE + 2 + inset, x + 38 - inset, y + TILE + 40 - inset)
            draw.rectangle(square, tuple(round(row[column]) for column in columns))
        outcome = "no value" if row["reason"] else f"{row['contrast']:.2f}, {row['contrast_group']}"
        source = row["method"] if math.isnan(row["confidence"]) else f"confidence {row['confidence']:.2f}"
        draw.text(
            (x + 44, y + TILE + 4), f"{row['image_id'][:24]}\n{outcome}; {source}", "black", font_size=12
        )
    write_file(path, signed_png(sheet, PREVIEW))
