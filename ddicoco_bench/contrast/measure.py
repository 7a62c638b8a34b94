"""From images to the rows of a `contrast.csv`: by points, by masks, or by finding the lesions."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.contrast_file import CONTRAST_TABLE, MEDIAN, contrast_table
from ddicoco_bench.colour import FORMULAS
from ddicoco_bench.contrast.earlier import CHANGED, Earlier, read_earlier
from ddicoco_bench.contrast.finder.source import Finder, Journal, open_finder
from ddicoco_bench.contrast.jobs import TRUST, Job, distrust, make_jobs, standing
from ddicoco_bench.contrast.preview import PREVIEW, choose_rows, write_sheet
from ddicoco_bench.contrast.sources import FOUND_MASK, Measurement
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.extras import require_train_extra
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.files.outputs import check_outputs
from ddicoco_bench.files.paths import PathLike, as_path, optional_path
from ddicoco_bench.files.reading import TableSource
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.progress import map_on_cores, tell

Points = TableSource | list[TableSource] | tuple[TableSource, ...] | None


def measure_contrast(
    images: PathLike,
    *,
    masks: PathLike | None = None,
    points: Points = None,
    find: bool = False,
    formula: str | None = None,
    cut: float | Literal["median"] | None = None,
    preview: PathLike | None = None,
    preview_ids: Sequence[str] = (),
    save_masks: PathLike | None = None,
    out: PathLike | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Each image's colours, contrast, group and method. One that cannot be measured has only a `reason`.

    An image is measured by its `points` (a table, or a list of files), or else by its mask in `masks`, or
    else, with `find`, by finding its lesion. With neither points nor masks, lesions are always found. That
    needs the `train` extra. An `out` that exists is added to, and keeps its formula and cut. The other
    options are those of `ddicoco-bench contrast`.

    >>> measure_contrast("ddicoco-demo/images", masks="ddicoco-demo/masks")["method"].unique().tolist()
    ['mask']
    """
    is_ratio = isinstance(cut, int | float | np.number) and 1 <= cut < math.inf
    if formula not in (None, *FORMULAS) or not (is_ratio or cut in (None, MEDIAN)):
        raise InputError(
            f"The formula is {' or '.join(FORMULAS)}, and the cut is a ratio of 1 or more, or {MEDIAN}."
        )
    points_files = _listed(points)
    if find := find or (masks is None and not points_files):
        require_train_extra("Without --masks or --points, finding the lesions")
    elif save_masks is not None:
        raise InputError("--save-masks saves the lesions that are found, so it needs --find.")
    folder = as_path(images, "images")
    out, preview = optional_path(out, "out"), optional_path(preview, "preview")
    jobs = make_jobs(
        folder, optional_path(masks, "masks"), points_files, optional_path(save_masks, "save_masks")
    )
    outputs = [(out, CONTRAST_TABLE), (preview, PREVIEW), *((job.mask_out, FOUND_MASK) for job in jobs)]
    inputs = (file.path for job in jobs for file in (job.file, *job.masks))
    check_outputs(outputs, [*points_files, *inputs], force=force)

    checksums = dict(
        zip(
            (job.name for job in jobs),
            map_on_cores(_checksum, [j.file for j in jobs], "Reading"),
            strict=True,
        )
    )
    earlier = read_earlier(out, checksums) if out and not force else Earlier()
    formula = formula or earlier.formula
    if cut is None and formula == earlier.formula:  # A cut means nothing on another formula's scale.
        cut = earlier.cut

    with open_finder() as finder:
        outcomes = list(map_on_cores(Job.by_people, jobs, "Measuring"))
        if find:
            _add_found(jobs, outcomes, earlier, finder, Journal(folder))
        unmeasured = Measurement(reason="not labelled" if masks is None else "the mask is missing")
        measured = [
            standing(new, earlier.rows.get(job.name)) or unmeasured
            for job, new in zip(jobs, outcomes, strict=True)
        ]
        _tell_what_stays(measured, earlier)
        # A file that cannot be read just now keeps the checksum that its row was measured under.
        checksums = {name: own or earlier.checksums.get(name, "") for name, own in checksums.items()}
        table = _table(checksums, measured, formula, None if isinstance(cut, str) else cut)
        if out is not None:
            write_csv(out, table)
        if preview is not None:
            rows = choose_rows(table, preview_ids)
            views = map_on_cores(
                lambda row: jobs[row].view(measured[row].source, finder if find else None), rows, "Preview"
            )
            write_sheet(preview, table.iloc[rows], views)
    return table


def _listed(points: Points) -> list[TableSource]:
    if isinstance(points, list | tuple):
        return list(points)
    return [] if points is None else [points]


def _checksum(file: StoredFile) -> str:
    """The prefix keeps a spreadsheet from taking it for a number."""
    try:
        return f"sha256:{file.digest()}"
    except InputError:
        return ""


def _add_found(
    jobs: list[Job], outcomes: list[list[Measurement]], earlier: Earlier, finder: Finder, journal: Journal
) -> None:
    """For each image that has no value from this call, and nothing more trusted from before."""
    todo = []
    for job, new in zip(jobs, outcomes, strict=True):
        so_far = standing(new, earlier.rows.get(job.name))
        if any(not each.reason for each in new) or (so_far and distrust(so_far) < TRUST.index("found")):
            continue
        known = journal.get(job.file)
        if known and (known.reason or not job.mask_out):
            new.insert(0, known)
        else:
            todo.append((job, new))
    if todo:
        finder.load()  # A failed download is no single image's fault.
    found = map_on_cores(lambda job: job.by_finder(finder), [job for job, _ in todo], "Finding lesions")
    for (job, new), measurement in zip(todo, found, strict=True):
        new.insert(0, measurement)
        if not math.isnan(measurement.confidence):  # An unreadable file may be readable next time.
            journal.add(job.file, measurement)


def _tell_what_stays(measured: list[Measurement], earlier: Earlier) -> None:
    before = set(earlier.rows.values())
    if kept := sum(each in before and not each.reason for each in measured):
        tell(f"Kept the output's values for {count(kept, 'image')}. --force starts it afresh.")


def _table(
    checksums: dict[str, str], measured: list[Measurement], formula: str, cut: float | None
) -> pd.DataFrame:
    ids, reasons = list(checksums), [each.reason for each in measured]
    confidence = np.round([each.confidence for each in measured], 3)
    if all(reasons) and np.isnan(confidence).all() and CHANGED not in measured:
        raise InputError(
            f"No image could be measured. {some(map('{}: {}'.format, ids, reasons, strict=True))}"
        )
    colours = np.array([np.broadcast_to(np.asarray(each.colours, float), (2, 3)) for each in measured])
    # The released formula is defined on whole numbers: it treats channels of 10 or less differently.
    colours = colours.round() if formula == "released" else colours
    return contrast_table(ids, colours[:, 0], colours[:, 1], formula=formula, cut=cut).assign(
        reason=reasons,
        method=[each.method for each in measured],
        confidence=confidence,
        source=[each.source for each in measured],
        image_checksum=list(checksums.values()),
        cut_rule=MEDIAN if cut is None else "given",
    )
