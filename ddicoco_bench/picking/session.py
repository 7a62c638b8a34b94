"""One labeller's work on a set of images. A change is saved at once, and only if its page was up to date."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from PIL import Image

from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.contrast.point_colour import fits, has_its_colours, pick
from ddicoco_bench.contrast.points import POINTS_PER_REGION, REGIONS, Label, Point
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.images import StoredFile, read_image
from ddicoco_bench.picking.store import PointsStore

MAX_REASON = 200


class Outdated(InputError):
    """The page asked for a change to a state that is no longer the saved one."""


class _Step(NamedTuple):
    before: Label
    after: Label


class Session:
    def __init__(
        self,
        images: dict[str, StoredFile],
        store: PointsStore,
        namesakes: dict[str, list[StoredFile]] | None = None,
    ) -> None:
        """`namesakes` are other folders' photographs that go by an image's name in the same points file."""
        self.ids, self._files, self._store = list(images), list(images.values()), store
        self._namesakes = namesakes or {}
        self._history: dict[int, list[_Step]] = defaultdict(list)
        self._lock = threading.Lock()
        self._decoded: Callable[[int, str], Image.Image] = lru_cache(4)(
            lambda index, stamp: read_image(self._files[index], srgb=True)
        )
        self._stale: dict[int, Label] = {}  # Labels whose photograph has changed since.
        self._is_checked = False

    def image(self, index: int) -> Image.Image:
        return self._decoded(index, self._files[index].stamp)

    def picture_version(self, index: int) -> str:
        return _fingerprint(self._files[index].stamp)

    def check_photographs(self) -> None:
        """Find those that were replaced after they were labelled. This decodes them all, so it is slow."""
        for index, file in enumerate(self._files):
            if (label := self._label(index)).points and not fits(label, file):
                self._stale[index] = label
        self._is_checked = True

    def start(self) -> dict[str, Any]:
        with self._lock:
            self._store.refresh()
        return self.state(self._next(-1, self._is_open) or 0)

    def state(self, index: int) -> dict[str, Any]:
        with self._lock:
            self._store.refresh()
            label, picture = self._label(index), self.picture_version(index)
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
            "version": _fingerprint(label, picture),
            "picture": picture,
            "labeller": self._store.labeller,
            "points": [{"number": number, **point._asdict()} for number, point in _numbered(label).items()],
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
                raise InputError("this image takes no more points.")
            return Label((*label.points, pick(self.image(index), label.next_region, x, y)))

        self._change(index, seen, added)

    def replace_point(self, index: int, seen: str, number: int, x: int, y: int) -> None:
        def replaced(label: Label) -> Label:
            points = _numbered(label)
            if number not in points or label.skipped is not None or self._is_stale(index):
                raise InputError(f"point {number} cannot be picked again.")
            points[number] = pick(self.image(index), points[number].region, x, y)
            return Label(tuple(points.values()))

        self._change(index, seen, replaced)

    def skip(self, index: int, seen: str, reason: str) -> None:
        if not (reason := " ".join(reason.split())) or len(reason) > MAX_REASON or not reason.isprintable():
            raise InputError(f"give a reason of up to {MAX_REASON} characters.")
        self._change(index, seen, lambda label: Label(self._without_stale(index).points, reason))

    def undo(self, index: int, seen: str) -> None:
        """Take back the last change. Work from before this session goes by its order in the file."""
        with self._lock:
            label, history = self._label_as_seen(index, seen), self._history[index]
            if self._is_stale(index):
                earlier, remaining = self._without_stale(index), []
            elif history and history[-1].after == label:
                earlier, remaining = history[-1].before, history[:-1]
            else:
                earlier, remaining = Label(label.points[:-1] if label.skipped is None else label.points), []
            self._store.save(self.ids[index], earlier)
            self._history[index] = remaining

    def _change(self, index: int, seen: str, changed: Callable[[Label], Label]) -> None:
        with self._lock:
            before = self._label_as_seen(index, seen)
            self._store.save(self.ids[index], after := changed(before))
            self._history[index].append(_Step(before, after))

    def _label_as_seen(self, index: int, seen: str) -> Label:
        """A repeated request finds its own effect in the way, so it changes nothing more."""
        self._store.refresh()
        if seen != _fingerprint(self._label(index), self.picture_version(index)):
            raise Outdated("the photograph or its points had changed since the page showed them.")
        return self._label(index)

    def _without_stale(self, index: int) -> Label:
        """Points on a photograph that was replaced may go, but not those that another folder needs."""
        label = self._label(index)
        if not self._is_stale(index):
            return label
        for file in self._namesakes.get(self.ids[index], ()):
            if fits(label, file):
                raise InputError(f"these points belong to {file}. Give this photograph another name.")
        return Label()

    def _fits(self, index: int, label: Label) -> bool:
        """The decoded image settles most cases at once."""
        try:
            return has_its_colours(label, self.image(index)) or fits(label, self._files[index])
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


def _numbered(label: Label) -> dict[int, Point]:
    """The points in their saved order, by their keys: 1 to 3 on the lesion, and 4 to 6 on the skin."""
    numbers = {"lesion": count(1), "skin": count(1 + POINTS_PER_REGION)}
    return {next(numbers[point.region]): point for point in label.points}


def _fingerprint(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
