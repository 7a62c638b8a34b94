"""One labeller's work on a set of images, saved at every change."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL import Image

from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.images import StoredFile, read_image
from ddicoco_bench.files.writing import csv_text
from ddicoco_bench.labelling.picking import pick
from ddicoco_bench.labelling.points import COLUMNS, REGIONS, Label, open_points, points_table, read_labels

MAX_REASON = 200


class Session:
    def __init__(self, images: dict[str, StoredFile], path: Path, labeller: str) -> None:
        self.ids, self.path, self.labeller = list(images), path, labeller
        self.labels: dict[str, Label] = {}
        self._lock = threading.Lock()
        # The last image changed, and the others as text, so that a click does not format the whole file.
        self._latest: str | None = None
        self._other_rows = ""
        files = list(images.values())
        self.image: Callable[[int], Image.Image] = lru_cache(4)(
            lambda index: read_image(files[index], srgb=True)
        )
        if path.exists():
            file = open_points(path)
            # The file is rewritten at each click, which would drop anything else in it.
            if list(file.cells.columns) != COLUMNS:
                raise InputError(f"{path} has other columns than `label` writes. Give another --out.")
            self.labels, theirs = read_labels(file)
            if theirs != labeller:
                raise InputError(f"{path} is the work of {theirs!r}, not {labeller!r}. Give another --out.")
        self._finished = {index for index in range(len(self.ids)) if not self._label(index).next_region}

    def next_open(self, start: int = 0) -> int | None:
        """The first unfinished image from `start` on, going round."""
        order = [*range(start, len(self.ids)), *range(start)]
        return next((index for index in order if index not in self._finished), None)

    def state(self, index: int) -> dict[str, Any]:
        label = self._label(index)
        lesion, skin = map(label.colour, REGIONS)
        return {
            "index": index,
            "id": self.ids[index],
            "labeller": self.labeller,
            "points": [point._asdict() for point in label.points],
            "skipped": label.skipped,
            "wanted": label.next_region,
            "colours": {
                "lesion": None if lesion is None else lesion.tolist(),
                "skin": None if skin is None else skin.tolist(),
            },
            "contrast": None if lesion is None or skin is None else float(wcag_contrast(lesion, skin)),
            "done": len(self._finished),
            "total": len(self.ids),
            "next_open": self.next_open(index + 1),
        }

    def add_point(self, index: int, x: int, y: int) -> None:
        with self._lock:
            if (region := (label := self._label(index)).next_region) is None:
                raise InputError("this image is finished; undo to change it")
            self._save(index, Label((*label.points, pick(self.image(index), region, x, y))))

    def skip(self, index: int, reason: str) -> None:
        if not (reason := " ".join(reason.split())) or len(reason) > MAX_REASON or not reason.isprintable():
            raise InputError(f"give a reason of up to {MAX_REASON} characters")
        with self._lock:
            self._save(index, Label(self._label(index).points, reason))

    def undo(self, index: int) -> None:
        with self._lock:
            label = self._label(index)
            self._save(index, Label(label.points[:-1] if label.skipped is None else label.points))

    def _label(self, index: int) -> Label:
        return self.labels.get(self.ids[index], Label())

    def _save(self, index: int, label: Label) -> None:
        # The disk comes first, so that the page never shows a point that was not saved.
        name = self.ids[index]
        if name == self._latest:
            others = self._other_rows
        elif name in self.labels or self._latest is None:
            others = self._rows({key: value for key, value in self.labels.items() if key != name})
        else:
            others = self._other_rows + self._rows({self._latest: self.labels[self._latest]})
        if rows := others + self._rows({name: label}):
            write_file(self.path, f"{','.join(COLUMNS)}\n{rows}")
        else:
            self.path.unlink(missing_ok=True)
        self.labels[name], self._latest, self._other_rows = label, name, others
        (self._finished.discard if label.next_region else self._finished.add)(index)

    def _rows(self, labels: dict[str, Label]) -> str:
        return csv_text(points_table(labels, self.labeller)).partition("\n")[2]
