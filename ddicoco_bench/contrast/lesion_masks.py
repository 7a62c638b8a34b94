"""A mask for each image of a benchmark, for editing its lesion: the user's own, or a found one."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ddicoco_bench.contrast.editing import Lesion, prepare_lesion
from ddicoco_bench.contrast.finder.finding import find_lesion
from ddicoco_bench.contrast.finder.source import open_finder
from ddicoco_bench.contrast.images import MASK_NAMING, mask_files, masks_named
from ddicoco_bench.contrast.regions import Photograph
from ddicoco_bench.contrast.sources import checked_mask
from ddicoco_bench.errors import InputError
from ddicoco_bench.extras import require_train_extra
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.progress import map_on_cores


class LesionMasks:
    """By row of the benchmark. `files` are its photographs, if they are files."""

    def __init__(self, ids: Sequence[str], files: Sequence[StoredFile], folder: Path | None) -> None:
        self.are_found = folder is None
        self.has_used_found = self.are_found  # Masks that `contrast` found and saved count too.
        self._found: dict[int, bytes | str] = {}  # A PNG of a kilobyte or so, or the reason for none.
        self._network: Any = None
        self.given: list[list[StoredFile]] = []
        if folder is None:
            require_train_extra("Without --masks, finding the lesions")
            return
        candidates = mask_files(folder, files)
        self.given = masks_named(ids, candidates)
        if files:
            # As `contrast` does, prefer the mask that has the file's name.
            by_file = masks_named([file.name for file in files], candidates)
            self.given = max(by_file, self.given, key=lambda masks: sum(map(bool, masks)))
        if not any(self.given):
            raise InputError(
                f"{folder} holds no mask that is named as one of the images, such as {ids[0]!r}. "
                f"{MASK_NAMING}"
            )

    @contextmanager
    def finding(self) -> Iterator[None]:
        """Within this, `lesion` looks for any lesion that has not been found. Given masks need no finder."""
        with open_finder() as finder:
            self._network = finder.load() if self.are_found else None
            yield
        self._network = None

    def find(self, rows: Sequence[int], read: Callable[[int], Photograph]) -> None:
        """All at once, before a model needs the cores."""
        if self.are_found:
            with self.finding():
                found = map_on_cores(lambda row: self._look_at(read(row)), rows, "Finding lesions")
                self._found = dict(zip(rows, found, strict=True))

    def _look_at(self, photograph: Photograph) -> bytes | str:
        found = find_lesion(photograph, self._network)
        if found.reason or found.mask is None:
            return found.reason
        Image.fromarray(found.mask).save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()

    def lesion(self, row: int, photograph: Photograph) -> Lesion:
        """Raises `InputError` with the reason, if the image has no mask that can be used."""
        if not self.are_found:
            mask, regions, measured = checked_mask(photograph, self.given[row])
            if measured.method == "found":
                self.has_used_found = True
            return prepare_lesion(photograph, mask, regions)
        if isinstance(found := self._found[row] if row in self._found else self._look_at(photograph), str):
            raise InputError(found)
        return prepare_lesion(photograph, np.asarray(Image.open(io.BytesIO(found))))
