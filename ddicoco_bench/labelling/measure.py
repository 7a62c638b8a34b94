"""From images to the rows of a `contrast.csv`: by points, by masks, or by finding the lesions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from ddicoco_bench.benchmark.contrast_file import COLOURS, CONTRAST_TABLE, contrast_table, read_contrast
from ddicoco_bench.colour import FORMULAS
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.extras import require_train_extra
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.files.outputs import check_outputs
from ddicoco_bench.files.paths import PathLike, as_path, optional_path
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.labelling.found_source import Finder, Journal, open_finder
from ddicoco_bench.labelling.images import find_masks, list_images
from ddicoco_bench.labelling.points import Label, labels_for
from ddicoco_bench.labelling.preview import PREVIEW, choose_rows, write_sheet
from ddicoco_bench.labelling.sources import FOUND_MASK, METHODS, Measurement, from_mask, from_points
from ddicoco_bench.progress import map_on_cores, tell


def measure_contrast(
    images: PathLike,
    *,
    masks: PathLike | None = None,
    points: TableSource | None = None,
    find: bool = False,
    formula: str = "wcag",
    cut: float | None = None,
    preview: PathLike | None = None,
    preview_ids: Sequence[str] = (),
    save_masks: PathLike | None = None,
    out: PathLike | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Each image's colours, contrast, group and method. One that cannot be measured has only a `reason`.

    An image is measured by its `points`, or else by its mask in `masks`, or else, with `find`, by finding
    its lesion. With neither points nor masks, lesions are always found. That needs the `train` extra, and
    has been tested on almost no real dark skin. The other options are those of `ddicoco-bench contrast`.

    >>> measure_contrast("ddicoco-demo/images", masks="ddicoco-demo/masks")["method"].unique().tolist()
    ['mask']
    """
    if formula not in FORMULAS or not (cut is None or 1 <= cut < math.inf):
        raise InputError(f"The formula is {' or '.join(FORMULAS)}, and the cut is a ratio of 1 or more.")
    if find := find or (masks is None and points is None):
        require_train_extra("Without --masks or --points, finding the lesions")
    elif save_masks is not None:
        raise InputError("--save-masks saves the lesions that are found, so it needs --find.")
    source, out, preview = (
        as_path(images, "images"),
        optional_path(out, "out"),
        optional_path(preview, "preview"),
    )
    jobs = _jobs(source, optional_path(masks, "masks"), points, optional_path(save_masks, "save_masks"))
    outputs = [(out, CONTRAST_TABLE), (preview, PREVIEW), *((job.mask_out, FOUND_MASK) for job in jobs)]
    inputs = (file.path for job in jobs for file in (job.file, *(job.masks or ())))
    check_outputs(outputs, [points, *inputs], force=force)
    given = [method for method, used in zip(METHODS, (points is not None, masks, find), strict=True) if used]
    if out and not force:
        jobs = _with_earlier(jobs, out, given)

    with open_finder() as finder:
        measured = _measure_all(jobs, finder, Journal(source) if find else None)
        table = _table([job.name for job in jobs], measured, formula, cut)
        if out is not None:
            write_csv(out, table)
        if preview is not None:
            rows = choose_rows(table, preview_ids)
            views = map_on_cores(lambda row: jobs[row].view(finder if find else None), rows, "Preview")
            write_sheet(preview, table.iloc[rows], views)
    return table


@dataclass(frozen=True)
class _Job:
    name: str
    file: StoredFile
    label: Label | None  # None where that source was not given.
    masks: list[StoredFile] | None
    mask_out: Path | None
    earlier: Measurement | None = None  # From the output's last version, by a source that is not given now.

    def by_person(self) -> Measurement:
        """By the most trusted of points and mask that gives a value, or else with the most telling reason."""
        reasons = []
        if self.label is not None:
            if not (measured := _attempt(from_points, self.file, self.label)).reason:
                return measured
            reasons += [measured.reason] if self.label != Label() or self.masks is None else []
        if self.earlier and self.earlier.method == "points":
            return self.earlier
        if self.masks is not None:
            if not (measured := _attempt(from_mask, self.file, self.masks)).reason:
                return measured
            reasons.append(measured.reason)
        if self.earlier and not (self.earlier.method == "found" and self.is_skipped):
            return self.earlier
        return Measurement(reason=reasons[0] if reasons else "not labelled")

    @property
    def is_skipped(self) -> bool:
        """A person saw nothing to measure, which outranks the finder."""
        return self.label is not None and self.label.skipped is not None

    def view(self, finder: Finder | None) -> Image.Image | None:
        measured = self.by_person()
        if measured.reason and finder:
            measured = _attempt(finder.measure, self.file)
        return measured.view() if measured.view else None


def _attempt(measure: Callable[..., Measurement], *arguments: object) -> Measurement:
    try:
        return measure(*arguments)
    except InputError as error:
        return Measurement(reason=str(error))


def _jobs(
    source: Path, masks: Path | None, points: TableSource | None, mask_folder: Path | None
) -> list[_Job]:
    files = list_images(source, masks)
    labels = [None] * len(files) if points is None else labels_for(list(files), points)
    own_masks = [None] * len(files) if masks is None else find_masks(files, masks)
    return [
        _Job(name, file, label, own, mask_folder and mask_folder / f"{name}_mask.png")
        for (name, file), label, own in zip(files.items(), labels, own_masks, strict=True)
    ]


def _with_earlier(jobs: list[_Job], out: Path, given: list[str]) -> list[_Job]:
    """Adding points for a few images must not wipe the values that masks or the finder gave the rest."""
    if not (out.is_file() and out.stat().st_size):
        return jobs
    rows = read_contrast(read_table(out, ["image_id", "contrast"]))[0].dropna(subset=COLOURS)
    # A file that names no method is from masks or from points, and is replaced by a new run with masks.
    methods = rows.get("contrast_method", pd.Series("mask", rows.index))
    earlier = {
        name: Measurement(colours.reshape(2, 3), method)
        for name, colours, method in zip(rows["image_id"], rows[COLOURS].to_numpy(), methods, strict=True)
        if method in METHODS and method not in given
    }
    return [replace(job, earlier=earlier.get(job.name)) for job in jobs]


def _measure_all(jobs: list[_Job], finder: Finder, journal: Journal | None) -> list[Measurement]:
    """No view is kept, since each holds its photograph."""

    def by_person(job: _Job) -> Measurement:
        measured = job.by_person()
        return measured if measured is job.earlier else replace(measured, view=None)

    measured = list(map_on_cores(by_person, jobs, "Measuring"))
    if kept := sum(own is job.earlier for own, job in zip(measured, jobs, strict=True)):
        tell(f"Kept the output's values for {count(kept, 'image')}, from other sources. --force drops them.")
    if journal is None:
        return measured

    todo = []
    for row, job in enumerate(jobs):
        if measured[row].reason and not job.is_skipped:
            known = journal.get(job.file)
            if known and (known.reason or not job.mask_out):
                measured[row] = known
            else:
                todo.append(row)
    if todo:
        finder.load()  # A failed download is no single image's fault.
    found = map_on_cores(
        lambda row: _attempt(finder.measure, jobs[row].file, jobs[row].mask_out), todo, "Finding lesions"
    )
    for row, measurement in zip(todo, found, strict=True):
        measured[row] = replace(measurement, view=None)
        if not math.isnan(measurement.confidence):  # An unreadable file may be readable next time.
            journal.add(jobs[row].file, measurement)
    return measured


def _table(ids: list[str], measured: list[Measurement], formula: str, cut: float | None) -> pd.DataFrame:
    reasons, confidence = (
        [each.reason for each in measured],
        np.round([each.confidence for each in measured], 3),
    )
    if all(reasons) and np.isnan(confidence).all():
        raise InputError(f"No image could be measured. {some(map('{}: {}'.format, ids, reasons))}")
    colours = np.array([np.broadcast_to(np.asarray(each.colours, float), (2, 3)) for each in measured])
    # The released formula is defined on whole numbers: it treats channels of 10 or less differently.
    colours = colours.round() if formula == "released" else colours
    table = contrast_table(ids, colours[:, 0], colours[:, 1], formula=formula, cut=cut)
    return table.assign(reason=reasons, method=[each.method for each in measured], confidence=confidence)
