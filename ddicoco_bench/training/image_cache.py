"""Images decoded and resized once, into a file that every seed, fold and process maps."""

import hashlib
import json
import mmap
import os
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from PIL import Image

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import atomic_file, write_file
from ddicoco_bench.files.cache import cache_folder
from ddicoco_bench.files.images import StoredFile, read_image
from ddicoco_bench.models.scorer import as_square
from ddicoco_bench.progress import map_on_cores

VERSION = 1


@dataclass
class ImageCache:
    path: Path
    size: int
    digests: list[str]  # Of each image's file; empty if it is unreadable.
    faults: list[str]

    @property
    def checksum(self) -> str:
        return hashlib.sha256("\n".join(self.digests).encode()).hexdigest()

    def __post_init__(self) -> None:
        # An open file outlives `cache --clear`.
        self._file = os.open(self.path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def read(self, rows: NDArray[np.intp], out: NDArray[np.uint8]) -> None:
        # Mapped for one batch at a time: pages that stayed mapped would count as this process's memory.
        mapped = mmap.mmap(self._file, 0, access=mmap.ACCESS_READ)
        pixels = np.frombuffer(mapped, np.uint8).reshape(len(self.digests), self.size, self.size, 3)
        for row, image in zip(rows, out, strict=True):
            image[:] = pixels[row]


def cache_images(files: Sequence[StoredFile], size: int) -> ImageCache:
    """Each whole image resized to a square. A file that changes gives a new cache."""

    def square(row: int) -> Image.Image:
        return as_square(read_image(files[row], at_least=size), size)

    return cache_squares(files, size, square, "Caching images")


def cache_squares(
    files: Sequence[StoredFile],
    size: int,
    square: Callable[[int], Image.Image],
    title: str,
    further_key: str = "",
    before_building: Callable[[], None] = lambda: None,
) -> ImageCache:
    """One square picture for each file. `further_key` stands for whatever else the pictures depend on."""
    key = hashlib.sha256(f"{VERSION} {size} {further_key}".encode())
    for file in files:
        key.update(file.stamp.encode())
    path = cache_folder() / "images" / f"{key.hexdigest()[:24]}.u8"
    index, length = path.with_suffix(".json"), len(files) * size * size * 3

    def is_built() -> bool:
        return index.is_file() and path.is_file() and path.stat().st_size == length

    if not is_built():
        try:
            write_file(path.with_name(".gitignore"), "*\n")
            with FileLock(path.with_suffix(".lock")):
                if not is_built():
                    before_building()
                    write_file(index, json.dumps(_build(files, size, square, title, path)))
        except OSError as error:
            raise InputError(
                f"The image cache ({length / 1e9:.1f} GB) cannot be written to {path.parent}: "
                f"{error.strerror}. DDICOCO_CACHE sets another folder."
            ) from error
    return ImageCache(path, size, **json.loads(index.read_bytes()))


def _build(
    files: Sequence[StoredFile], size: int, square: Callable[[int], Image.Image], title: str, path: Path
) -> dict[str, list[str]]:
    def decode(row: int) -> tuple[bytes, str, str | None]:
        try:
            return square(row).tobytes(), files[row].digest(), None
        except InputError as error:
            return bytes(size * size * 3), "", str(error)

    digests, faults = [], []
    with atomic_file(path) as draft, draft.open("wb") as out:
        for pixels, digest, fault in map_on_cores(decode, range(len(files)), title):
            out.write(pixels)
            digests.append(digest)
            faults += [fault] if fault else []
    return {"digests": digests, "faults": faults}
