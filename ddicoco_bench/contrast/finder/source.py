"""An image's colours from a lesion that the network finds. Each is noted at once, so a run can resume."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

from ddicoco_bench.contrast.finder.finding import DECODED_SIDE, HEAD_FILE, Found, find_lesion
from ddicoco_bench.contrast.preview import TILE, regions_view
from ddicoco_bench.contrast.regions import Photograph, open_photograph
from ddicoco_bench.contrast.sources import FINDER, FOUND_MASK, Measurement
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.cache import cache_folder
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.files.outputs import signed_png

if TYPE_CHECKING:
    from ddicoco_bench.contrast.finder.network import Network


class Finder:
    """Threads may share one. The network is loaded when the first image needs it."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._lock = stack, threading.Lock()
        self._network: Network | None = None

    def load(self) -> Network:
        with self._lock:
            if self._network is None:
                from ddicoco_bench.contrast.finder.network import Network
                from ddicoco_bench.devices import one_thread_each

                self._network = Network()
                self._stack.enter_context(one_thread_each())
        return self._network

    def look(self, file: StoredFile) -> tuple[Photograph, Found]:
        photograph = open_photograph(file, at_least=DECODED_SIDE)
        return photograph, find_lesion(photograph, self.load())

    def measure(self, file: StoredFile, mask_file: Path | None = None) -> Measurement:
        photograph, found = self.look(file)

        def view() -> Image.Image:
            image = photograph.image
            return (
                regions_view(image, found.regions) if found.regions else ImageOps.contain(image, (TILE, TILE))
            )

        if found.reason or not found.regions or found.mask is None:
            return Measurement(reason=found.reason, confidence=found.confidence, view=view)
        if mask_file:
            mask = Image.fromarray(found.mask).resize(photograph.full_size, Image.Resampling.NEAREST)
            write_file(mask_file, signed_png(mask, FOUND_MASK))
        return Measurement(found.regions.colours(), "found", confidence=found.confidence, view=view)


@contextmanager
def open_finder() -> Iterator[Finder]:
    with ExitStack() as stack:
        yield Finder(stack)


class Journal:
    """What was found in a folder's images, in the cache. A file that changes is looked at again."""

    def __init__(self, images: Path) -> None:
        key = hashlib.sha256(
            f"{version('ddicoco-bench')} {images.resolve()!r}".encode() + HEAD_FILE.read_bytes()
        )
        self._path = cache_folder() / "found" / f"{key.hexdigest()[:24]}.jsonl"
        self._known: dict[str, Measurement] = {}
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with suppress(ValueError):  # A kill may have cut the line short.
                stamp, *fields = json.loads(line)
                self._known[stamp] = replace(Measurement(*fields), source=FINDER)

    def get(self, file: StoredFile) -> Measurement | None:
        return self._known.get(file.stamp)

    def add(self, file: StoredFile, found: Measurement) -> None:
        fields = [
            file.stamp,
            np.asarray(found.colours).tolist(),
            found.method,
            found.reason,
            found.confidence,
        ]
        # Without a cache, the run merely cannot resume.
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a") as journal:
                journal.write("\n" + json.dumps(fields))
