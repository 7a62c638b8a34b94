"""The points file: one row a picked point or a skipped image."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ddicoco_bench.colour import mean_colour
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import ID_COLUMNS, match_ids
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.files.table import Table
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.progress import tell

SCHEMA = 1
POINTS_PER_REGION = 3
REGIONS = ("lesion", "skin")
COLUMNS = ["image_id", "region", "x", "y", "r", "g", "b", "reason", "labeller", "schema"]
_REGION_NAMES = {
    **dict.fromkeys(("lesion", "foreground", "fg", "fgd"), "lesion"),
    **dict.fromkeys(("skin", "background", "bg", "bgd"), "skin"),
    "skipped": "skipped",
}


class Point(NamedTuple):
    """A pixel of the upright image, counted from 0 at its top left."""

    region: str
    x: int
    y: int
    colour: tuple[int, ...] | None


@dataclass(frozen=True)
class Label:
    points: tuple[Point, ...] = ()
    skipped: str | None = None  # The reason.

    @cached_property
    def next_region(self) -> str | None:
        """Where a point is still wanted."""
        regions = [point.region for point in self.points]
        wanted = (region for region in REGIONS if regions.count(region) < POINTS_PER_REGION)
        return next(wanted, None) if self.skipped is None else None

    def colour(self, region: str) -> NDArray[np.int64] | None:
        samples = [point.colour for point in self.points if point.region == region and point.colour]
        return mean_colour(samples) if samples else None

    def colours(self) -> NDArray[np.int64]:
        """The lesion's and the skin's, once the label is finished."""
        if self.skipped is not None:
            raise InputError(f"skipped: {self.skipped}")
        if region := self.next_region:
            raise InputError(
                f"fewer than {POINTS_PER_REGION} {region} points" if self.points else "not labelled"
            )
        return np.array([self.colour(region) for region in REGIONS])


def points_table(labels: dict[str, Label], labeller: str) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for image_id, label in labels.items():
        rows += [(image_id, *point[:3], *(point.colour or ("",) * 3), "") for point in label.points]
        rows += [] if label.skipped is None else [(image_id, "skipped", *("",) * 5, label.skipped)]
    return pd.DataFrame(rows, columns=COLUMNS[:-2]).assign(labeller=labeller, schema=SCHEMA)


def open_points(source: TableSource) -> Table:
    return read_table(source, [*ID_COLUMNS, *COLUMNS])


def read_labels(file: Table) -> tuple[dict[str, Label], str | None]:
    """Each image's label, and who made them. Colours are optional."""
    file.check_schema(SCHEMA)
    ids = file.text(file.require(*ID_COLUMNS))
    regions = file.lookup(column := file.require("region", "kind", "type"), _REGION_NAMES)
    file.flag(regions.isna(), f"{column} is not lesion, skin or skipped", column)
    is_point = (regions != "skipped").to_numpy()
    xs, ys = (_read_positions(file, axis, is_point) for axis in "xy")
    colours = _read_colours(file)
    earlier_points = pd.DataFrame({"id": ids, "region": regions}).groupby(["id", "region"]).cumcount()
    file.flag(is_point & (earlier_points >= POINTS_PER_REGION), "a fourth point of a region")
    labeller = _read_labeller(file)
    file.raise_faults()

    reasons = file.text(why) if (why := file.find("reason")) else [""] * len(file)
    labels: dict[str, Label] = {}
    for image_id, region, x, y, colour, reason in zip(
        ids, regions, xs, ys, colours.tolist(), reasons, strict=True
    ):
        label = labels.get(image_id, Label())
        if region == "skipped":
            labels[image_id] = Label(label.points, reason)
        else:
            known = None if np.isnan(sum(colour)) else tuple(map(int, colour))
            labels[image_id] = Label((*label.points, Point(region, int(x), int(y), known)), label.skipped)
    return labels, labeller


def _read_positions(file: Table, axis: str, is_point: NDArray[np.bool_]) -> NDArray[np.float64]:
    positions = file.numbers(column := file.require(axis))
    is_valid = (positions >= 0) & (positions < 2**31)
    file.flag(is_point & ~is_valid, f"{column} is not a pixel's position", column)
    return positions


def _read_colours(file: Table) -> NDArray[np.float64]:
    """NaN where a point has none."""
    colours = np.full((len(file), 3), np.nan)
    if not all(map(file.find, "rgb")):
        return colours
    for channel, column in enumerate(map(file.require, "rgb")):
        colours[:, channel] = file.numbers(column)
        is_given = (file.optional_text(column) != "").to_numpy()
        file.flag(is_given & ~np.isin(colours[:, channel], range(256)), f"{column} is not 0 to 255", column)
    return colours


def person(labeller: str) -> str:
    """Letter case, and how an accent is stored, do not make another person."""
    return unicodedata.normalize("NFKC", labeller).casefold()


def _read_labeller(file: Table) -> str | None:
    if (column := file.find("labeller")) is None:
        return None
    spellings = filter(None, file.text(column).unique())
    people = {person(name): name for name in spellings}
    if len(people) > 1:
        raise InputError(f"{file.name} mixes the labellers {sorted(people.values())}. Keep one file each.")
    return next(iter(people.values()), None)


def labels_for(ids: list[str], points: TableSource) -> list[Label]:
    """Each of these images' label, which is empty where the file has none. It may serve other folders too."""
    labels, _ = read_labels(file := open_points(points))
    names = pd.Series(list(labels), dtype=TEXT)
    rows = match_ids(names, pd.Series(ids, dtype=TEXT))
    is_here = rows >= 0
    if labels and not is_here.any():
        raise InputError(
            f"{file.name} has points only for images that are not there: {some(names)}. "
            "Give the folder that they were picked in, or another points file."
        )
    if (twice := pd.Series(rows).duplicated(keep=False) & is_here).any():
        raise InputError(f"{file.name} spells one image in several ways: {some(names[twice])}.")
    if others := names[~is_here].tolist():
        tell(f"Left out of {file.name}: the points of {count(len(others), 'other image')} ({some(others)}).")
    by_row = dict(zip(rows.tolist(), labels.values(), strict=True))
    return [by_row.get(row, Label()) for row in range(len(ids))]
