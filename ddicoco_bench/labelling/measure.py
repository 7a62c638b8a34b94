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
    earlier = _earlier_values(out, given) if out and not force else {}

    with open_finder() as finder:
        measured = _measure_all(jobs, finder, Journal(source) if find else None)
        measured = _filled(jobs, measured, earlier)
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

    def by_person(self) -> Measurement:
        """By the more trusted of points and mask that gives a value, or else with the most telling reason."""
        attempts = []
        if self.label is not None and (self.label != Label() or self.masks is None):
            attempts.append(_attempt(from_points, self.file, self.label))
        if self.masks is not None and all(each.reason for each in attempts):
            attempts.append(_attempt(from_mask, self.file, self.masks))
        measured = (each for each in attempts if not each.reason)
        return next(measured, attempts[0] if attempts else Measurement(reason="not labelled"))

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


def _earlier_values(out: Path, given: list[str]) -> dict[str, Measurement]:
    """Those in the output's last version that came from a source which is not given now."""
    if not (out.is_file() and out.stat().st_size):
        return {}
    rows = read_contrast(read_table(out, ["image_id", "contrast"]))[0].dropna(subset=COLOURS)
    # A file that names no method is taken for the masks' when points are added to it, and else replaced.
    methods = rows.get("contrast_method", pd.Series("mask" if given == ["points"] else "", rows.index))
    return {
        name: Measurement(colours.reshape(2, 3), method)
        for name, colours, method in zip(rows["image_id"], rows[COLOURS].to_numpy(), methods, strict=True)
        if method in METHODS and method not in given
    }


def _filled(
    jobs: list[_Job], measured: list[Measurement], earlier: dict[str, Measurement]
) -> list[Measurement]:
    """Adding points for a few images must not wipe the values that masks or the finder gave the rest."""
    kept = {
        row: earlier[job.name]
        for row, job in enumerate(jobs)
        if measured[row].reason
        and job.name in earlier
        and not (job.is_skipped and earlier[job.name].method == "found")
    }
    if kept:
        tell(
            f"Kept the output's values for {count(len(kept), 'image')}, from other sources. --force drops "
            "them."
        )
    return [kept.get(row, measurement) for row, measurement in enumerate(measured)]


def _measure_all(jobs: list[_Job], finder: Finder, journal: Journal | None) -> list[Measurement]:
    """No view is kept, since each holds its photograph."""
    measured = list(map_on_cores(lambda job: replace(job.by_person(), view=None), jobs, "Measuring"))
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
