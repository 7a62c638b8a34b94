"""Finding a benchmark's images."""

import os
from pathlib import Path

import pandas as pd

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, count, raise_faults, some
from ddicoco_bench.files.ids import match_ids
from ddicoco_bench.files.images import StoredFile, list_files
from ddicoco_bench.files.text import TEXT


def locate_images(
    benchmark: Benchmark, images: str | os.PathLike[str] | None = None
) -> list[StoredFile | None]:
    """Each row's file, or None where it is missing.

    They are in the zip or folder `images`; else where the manifest says; else in the benchmark's source.
    """
    if images is None and benchmark.folder and "path" in benchmark.table:
        paths = (benchmark.folder / path for path in benchmark.table["path"])
        return [StoredFile(path) if path.is_file() else None for path in paths]
    return match_files(benchmark.table["image_id"], image_source(benchmark, images))


def image_source(benchmark: Benchmark, images: str | os.PathLike[str] | None = None) -> Path:
    """The zip or folder to search. A built-in benchmark may download it."""
    if given := images or benchmark.folder:
        return Path(given).expanduser()
    if benchmark.built_in:
        return benchmark.built_in.find_images()
    raise InputError("The benchmark has no `path` column, so give its images' folder to images=.")


def match_files(ids: pd.Series, source: Path) -> list[StoredFile | None]:
    """Each id's image below a folder or in a zip, at any depth. Copies of an image must be identical."""
    files = list_files(source)
    found: list[StoredFile | None] = [None] * len(ids)
    clashes = []
    for file, row in zip(files, match_ids(pd.Series([f.name for f in files], dtype=TEXT), ids), strict=True):
        if row >= 0 and (first := found[row]) is None:
            found[row] = file
        elif row >= 0 and first is not None and first.read_bytes() != file.read_bytes():
            clashes.append(f"{first} and {file}")
    raise_faults(source, [f"different files for one image: {some(clashes)}"] if clashes else [])
    return found


def require_images(benchmark: Benchmark, images: str | os.PathLike[str] | None = None) -> list[StoredFile]:
    """As `locate_images`, but every image must be there."""
    files = locate_images(benchmark, images)
    missing = [name for name, file in zip(benchmark.table["image_id"], files, strict=True) if file is None]
    if missing:
        raise InputError(f"No file for {count(len(missing), 'image')} of {benchmark.name}: {some(missing)}.")
    return [file for file in files if file is not None]
