"""One image with all that can measure it, and the one rule for which measurement stands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PIL import Image

from ddicoco_bench.contrast.finder.source import Finder
from ddicoco_bench.contrast.images import find_masks, list_images
from ddicoco_bench.contrast.points import Label, labels_for
from ddicoco_bench.contrast.sources import FINDER, Measurement, from_mask, from_points
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.files.reading import TableSource
from ddicoco_bench.progress import tell

# From most trusted to least. A person who skipped an image saw nothing to measure, which the finder respects.
TRUST = ("points", "mask", "skipped", "found", "no value")


def distrust(measurement: Measurement) -> int:
    if measurement.reason:
        return TRUST.index("skipped" if measurement.reason.startswith("skipped:") else "no value")
    # A file that names no method is from points or masks.
    return TRUST.index(measurement.method if measurement.method in TRUST else "mask")


def standing(new: Sequence[Measurement], earlier: Measurement | None) -> Measurement | None:
    """The most trusted, and among equals the first of the new. A source may take back its own value."""
    candidates, objectors = list(new), {each.source for each in new if each.reason}
    if earlier and earlier.source not in objectors:
        candidates.append(earlier)
    return min(candidates, key=distrust, default=None)


def attempt(source: str, measure: Callable[[], Measurement]) -> Measurement:
    try:
        return replace(measure(), source=source)
    except InputError as error:
        return Measurement(reason=str(error), source=source)


@dataclass(frozen=True)
class Job:
    name: str
    file: StoredFile
    # The points files and the mask that have something for this image, the most trusted first.
    sources: list[tuple[str, Callable[[], Measurement]]]
    masks: list[StoredFile]
    mask_out: Path | None

    def by_people(self) -> list[Measurement]:
        """Each source's outcome, up to the first that gives a value. No view is kept: it holds the image."""
        outcomes = []
        for source, measure in self.sources:
            outcomes.append(replace(attempt(source, measure), view=None))
            if not outcomes[-1].reason:
                break
        return outcomes

    def by_finder(self, finder: Finder) -> Measurement:
        return replace(attempt(FINDER, partial(finder.measure, self.file, self.mask_out)), view=None)

    def view(self, source: str, finder: Finder | None) -> Image.Image | None:
        """What that source measured, if this call has it."""
        ways = list(self.sources)
        if finder:
            ways.append((FINDER, partial(finder.measure, self.file)))
        views = (attempt(name, measure).view for name, measure in ways if name == source)
        return next((view() for view in views if view), None)


def make_jobs(
    images: Path, masks: Path | None, points: Sequence[TableSource], mask_folder: Path | None
) -> list[Job]:
    """A later points file outranks an earlier one, as it would if they were added in turn."""
    files = list_images(images, masks)
    labellings = [(_name_of(each), labels_for(list(files), each)) for each in reversed(points)]
    all_masks = [[] for _ in files] if masks is None else find_masks(files, masks)
    jobs, shared = [], 0
    for row, ((name, file), own_masks) in enumerate(zip(files.items(), all_masks, strict=True)):
        labels = [(source, own[row]) for source, own in labellings if own[row] != Label()]
        shared += len(labels) > 1
        sources: list[tuple[str, Callable[[], Measurement]]] = [
            (source, partial(from_points, file, label)) for source, label in labels
        ]
        if own_masks:
            sources.append((own_masks[0].name, partial(from_mask, file, own_masks)))
        jobs.append(Job(name, file, sources, own_masks, mask_folder and mask_folder / f"{name}_mask.png"))
    if shared:
        tell(f"Several points files have {count(shared, 'image')}. The last file that finished each is used.")
    return jobs


def _name_of(points: TableSource) -> str:
    """Without its folders, which would tell a reader of the file about the user's machine."""
    return Path(points).name if isinstance(points, str | Path) else "points"
