"""Images decoded and resized once, into a file that every seed, fold and process maps."""

import hashlib
import json
import mmap
import os
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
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
    layers: int = 1  # How many pictures the file holds for each image.
    layer: int = 0  # The one that this cache reads.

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
        pixels = np.frombuffer(mapped, np.uint8).reshape(-1, self.layers, self.size, self.size, 3)
        for row, image in zip(rows, out, strict=True):
            image[:] = pixels[row, self.layer]


def cache_images(files: Sequence[StoredFile], size: int) -> ImageCache:
    """Each whole image resized to a square. A file that changes gives a new cache."""

    def squares(row: int) -> list[Image.Image]:
        return [as_square(read_image(files[row], at_least=size), size)]

    return cache_squares(files, size, squares)


def cache_squares(
    files: Sequence[StoredFile],
    size: int,
    squares: Callable[[int], list[Image.Image]],
    *,
    layers: int = 1,
    further_key: str = "",
    while_building: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> ImageCache:
    """Square pictures for each file. `further_key` stands for whatever else they depend on."""
    key = hashlib.sha256(f"{VERSION} {size} {further_key}".encode())
    for file in files:
        key.update(file.stamp.encode())
    path = cache_folder() / "images" / f"{key.hexdigest()[:24]}.u8"
    index, each = path.with_suffix(".json"), layers * size * size * 3
    length = len(files) * each

    def is_built() -> bool:
        return index.is_file() and path.is_file() and path.stat().st_size == length

    if not is_built():
        try:
            write_file(path.with_name(".gitignore"), "*\n")
            with FileLock(path.with_suffix(".lock")):
                if not is_built():
                    with while_building():
                        write_file(index, json.dumps(_build(files, squares, each, path)))
        except OSError as error:
            raise InputError(
                f"The image cache ({length / 1e9:.1f} GB) cannot be written to {path.parent}: "
                f"{error.strerror}. DDICOCO_CACHE sets another folder."
            ) from error
    return ImageCache(path, size, layers=layers, **json.loads(index.read_bytes()))


def _build(
    files: Sequence[StoredFile], squares: Callable[[int], list[Image.Image]], bytes_each: int, path: Path
) -> dict[str, list[str]]:
    def decode(row: int) -> tuple[bytes, str, str | None]:
        try:
            return b"".join(square.tobytes() for square in squares(row)), files[row].digest(), None
        except InputError as error:
            return bytes(bytes_each), "", str(error)

    digests, faults = [], []
    with atomic_file(path) as draft, draft.open("wb") as out:
        for pixels, digest, fault in map_on_cores(decode, range(len(files)), "Caching images"):
            out.write(pixels)
            digests.append(digest)
            faults += [fault] if fault else []
    return {"digests": digests, "faults": faults}
