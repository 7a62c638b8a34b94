"""One labeller's work on a set of images. A change is saved at once, and only if its page was up to date."""

import hashlib
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from PIL import Image

from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.images import StoredFile, read_image
from ddicoco_bench.labelling.picking import coloured, has_its_colours, pick
from ddicoco_bench.labelling.points import REGIONS, Label
from ddicoco_bench.labelling.store import PointsStore

MAX_REASON = 200


class Outdated(InputError):
    """The page asked for a change to a state that is no longer the saved one."""


class Session:
    def __init__(self, images: dict[str, StoredFile], store: PointsStore) -> None:
        self.ids, self._files, self._store = list(images), list(images.values()), store
        self._lock = threading.Lock()
        self._decoded: Callable[[int, str], Image.Image] = lru_cache(4)(
            lambda index, stamp: read_image(self._files[index], srgb=True)
        )
        self._stale: dict[int, Label] = {}  # Labels whose photograph has changed since.
        self._is_checked = False

    def image(self, index: int) -> Image.Image:
        return self._decoded(index, self._files[index].stamp)

    def check_photographs(self) -> None:
        """Find those that were replaced after they were labelled. This decodes them all, so it is slow."""
        for index, file in enumerate(self._files):
            if (label := self._label(index)).points and not _still_fits(label, file):
                self._stale[index] = label
        self._is_checked = True

    def start(self) -> dict[str, Any]:
        with self._lock:
            self._store.refresh()
        return self.state(self._next(-1, self._is_open) or 0)

    def state(self, index: int) -> dict[str, Any]:
        with self._lock:
            self._store.refresh()
            label, version = self._label(index), self._version(index)
        if label.points and not self._fits(index, label):
            self._stale[index] = label
        else:
            self._stale.pop(index, None)
        lesion, skin = map(label.colour, REGIONS)
        everyone = range(len(self.ids))
        skipped = sum(map(self._is_skipped, everyone))
        return {
            "index": index,
            "id": self.ids[index],
            "version": version,
            "labeller": self._store.labeller,
            "points": [point._asdict() for point in label.points],
            "skipped": label.skipped,
            "changed": self._is_stale(index),
            "wanted": None if self._is_stale(index) else label.next_region,
            "colours": {
                "lesion": None if lesion is None else lesion.tolist(),
                "skin": None if skin is None else skin.tolist(),
            },
            "contrast": None if lesion is None or skin is None else float(wcag_contrast(lesion, skin)),
            "done": len(self.ids) - skipped - sum(map(self._is_open, everyone)),
            "total_skipped": skipped,
            "total": len(self.ids),
            "checked": self._is_checked,
            "next_open": self._next(index, self._is_open),
            "next_skipped": self._next(index, self._is_skipped),
        }

    def add_point(self, index: int, seen: str, x: int, y: int) -> None:
        def added(label: Label) -> Label:
            if label.next_region is None or self._is_stale(index):
                raise InputError("this image takes no more points")
            return Label((*label.points, pick(self.image(index), label.next_region, x, y)))

        self._change(index, seen, added)

    def remove_point(self, index: int, seen: str, number: int) -> None:
        self._change(
            index, seen, lambda label: Label(tuple(p for n, p in enumerate(label.points) if n != number))
        )

    def skip(self, index: int, seen: str, reason: str) -> None:
        if not (reason := " ".join(reason.split())) or len(reason) > MAX_REASON or not reason.isprintable():
            raise InputError(f"give a reason of up to {MAX_REASON} characters")
        self._change(index, seen, lambda label: Label(() if self._is_stale(index) else label.points, reason))

    def undo(self, index: int, seen: str) -> None:
        def undone(label: Label) -> Label:
            if self._is_stale(index):
                return Label()
            return Label(label.points[:-1] if label.skipped is None else label.points)

        self._change(index, seen, undone)

    def _change(self, index: int, seen: str, changed: Callable[[Label], Label]) -> None:
        """A repeated request finds its own effect in the way, so it changes nothing more."""
        with self._lock:
            self._store.refresh()
            if seen != self._version(index):
                raise Outdated("this image had changed since the page showed it. Here it is as it stands")
            self._store.save(self.ids[index], changed(self._label(index)))

    def _version(self, index: int) -> str:
        return hashlib.sha256(repr((self._label(index), self._files[index].stamp)).encode()).hexdigest()[:16]

    def _fits(self, index: int, label: Label) -> bool:
        """The decoded image settles most cases at once."""
        try:
            return has_its_colours(label, self.image(index)) or _still_fits(label, self._files[index])
        except InputError:
            return False

    def _label(self, index: int) -> Label:
        return self._store.labels.get(self.ids[index], _UNLABELLED)

    def _is_stale(self, index: int) -> bool:
        return index in self._stale and self._stale[index] == self._label(index)

    def _is_open(self, index: int) -> bool:
        return self._label(index).next_region is not None or self._is_stale(index)

    def _is_skipped(self, index: int) -> bool:
        return self._label(index).skipped is not None and not self._is_stale(index)

    def _next(self, index: int, is_wanted: Callable[[int], bool]) -> int | None:
        """The first such image after this one, going round."""
        order = (step % len(self.ids) for step in range(index + 1, index + 1 + len(self.ids)))
        return next(filter(is_wanted, order), None)


_UNLABELLED = Label()


def _still_fits(label: Label, file: StoredFile) -> bool:
    try:
        coloured(label, file)
    except InputError:
        return False
    return True
