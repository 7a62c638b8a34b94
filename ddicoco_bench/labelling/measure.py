"""From images with masks or points to the rows of a `contrast.csv`."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from PIL import Image

from ddicoco_bench.benchmark.contrast_file import CONTRAST_TABLE, contrast_table
from ddicoco_bench.colour import FORMULAS
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.ids import match_ids
from ddicoco_bench.files.images import StoredFile, read_image
from ddicoco_bench.files.outputs import check_outputs
from ddicoco_bench.files.paths import PathLike, as_path, optional_path
from ddicoco_bench.files.reading import TableSource
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.labelling.images import find_masks, list_images
from ddicoco_bench.labelling.masks import read_mask
from ddicoco_bench.labelling.picking import coloured
from ddicoco_bench.labelling.points import Label, open_points, read_labels
from ddicoco_bench.labelling.preview import PREVIEW, choose_rows, points_view, regions_view, write_sheet
from ddicoco_bench.labelling.regions import Regions, find_regions
from ddicoco_bench.progress import map_on_cores


def measure_contrast(
    images: PathLike,
    *,
    masks: PathLike | None = None,
    points: TableSource | None = None,
    formula: str = "wcag",
    cut: float | None = None,
    preview: PathLike | None = None,
    preview_ids: Sequence[str] = (),
    out: PathLike | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Each image's colours, contrast and group. One that cannot be measured has only a `reason`.

    Give `masks`, a folder or zip, or `points`, a file from `label`. Groups split at `cut`, or else at the
    median. `preview` names a PNG of what was measured in `preview_ids`, or else across the contrast range.
    `out` names a CSV to write the table to, and `force` lets it and the preview replace unrelated files.
    """
    if (masks is None) == (points is None):
        raise InputError("Give masks or points, and not both.")
    if formula not in FORMULAS or not (cut is None or 1 <= cut < math.inf):
        raise InputError(f"The formula is {' or '.join(FORMULAS)}, and the cut is a ratio of 1 or more.")
    mask_source = optional_path(masks, "masks")
    files = list_images(as_path(images, "images"), mask_source)
    jobs: list[_MaskJob] | list[_PointsJob]
    if mask_source is not None:
        jobs = list(map(_MaskJob, files.values(), find_masks(files, mask_source)))
    elif points is not None:
        jobs = list(map(_PointsJob, files.values(), _labels_for(list(files), points)))
    out, preview = optional_path(out, "out"), optional_path(preview, "preview")
    inputs = [images, masks, points, *(file.path for job in jobs for file in job.files)]
    check_outputs([(out, CONTRAST_TABLE), (preview, PREVIEW)], inputs, force=force)
    colours, reasons = np.empty((len(jobs), 2, 3)), []
    for row, (pair, reason) in enumerate(map_on_cores(_attempt, [job.colours for job in jobs], "Measuring")):
        colours[row] = pair
        reasons.append(reason)
    if all(reasons):
        raise InputError(f"No image could be measured. {some(map('{}: {}'.format, files, reasons))}")
    # The released formula is defined on whole numbers: it treats channels of 10 or less differently.
    colours = colours.round() if formula == "released" else colours
    table = contrast_table(list(files), colours[:, 0], colours[:, 1], formula=formula, cut=cut).assign(
        reason=reasons
    )
    if out is not None:
        write_csv(out, table)
    if preview is not None:
        rows = choose_rows(table, preview_ids)
        write_sheet(preview, table.iloc[rows], map_on_cores(lambda row: jobs[row].view(), rows, "Preview"))
    return table


def _attempt(measure: Callable[[], ArrayLike]) -> tuple[ArrayLike, str]:
    try:
        return measure(), ""
    except InputError as error:
        return np.nan, str(error)


class _MaskJob:
    def __init__(self, file: StoredFile, masks: list[StoredFile]) -> None:
        self.file, self.masks, self.files = file, masks, [file, *masks]

    def _regions(self) -> tuple[Image.Image, Regions]:
        if len(self.masks) != 1:
            raise InputError(f"several masks: {some(self.masks)}" if self.masks else "the mask is missing")
        image = read_image(self.file, srgb=True)
        return image, find_regions(image, read_mask(self.masks[0], image.size))

    def colours(self) -> ArrayLike:
        return self._regions()[1].colours()

    def view(self) -> Image.Image:
        return regions_view(*self._regions())


class _PointsJob:
    def __init__(self, file: StoredFile, label: Label) -> None:
        self.file, self.label, self.files = file, label, [file]

    def colours(self) -> ArrayLike:
        is_finished = self.label.skipped is None and self.label.next_region is None
        return (coloured(self.label, self.file) if is_finished else self.label).colours()

    def view(self) -> Image.Image:
        return points_view(read_image(self.file, srgb=True), self.label)


def _labels_for(ids: list[str], points: TableSource) -> list[Label]:
    labels, _ = read_labels(file := open_points(points))
    names = pd.Series(list(labels), dtype=TEXT)
    rows = match_ids(names, pd.Series(ids, dtype=TEXT))
    if (rows < 0).any():
        raise InputError(f"{file.name} has points for images that are not there: {some(names[rows < 0])}.")
    if (twice := pd.Series(rows).duplicated(keep=False)).any():
        raise InputError(f"{file.name} spells one image in several ways: {some(names[twice])}.")
    by_row = dict(zip(rows.tolist(), labels.values(), strict=True))
    return [by_row.get(row, Label()) for row in range(len(ids))]
