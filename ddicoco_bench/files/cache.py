"""The cache folder."""

import hashlib
import os
import re
from pathlib import Path

from platformdirs import user_cache_path

PARTS = {
    "images": "Resized images for training, one file for each image set and size",
    "found": "What the lesion finder has measured, so that it can resume",
    "downloads": "The benchmarks' tables, MILK10k's images, and leaderboard entries' runs",
    "ddicoco": "DDI-CoCo as a dataset, if `load` prepared it here",
    "milk10k": "MILK10k as a dataset, if `load` prepared it here",
}
# Only these files are ever deleted, as DDICOCO_CACHE may name a folder that holds others.
_REBUILT = re.compile(r"(images|found)/[0-9a-f]{24}\.(u8|json|jsonl|lock)|\w+/\.partial-[^/]+/[^/]+")


def cache_folder() -> Path:
    """`DDICOCO_CACHE`, or the user's cache. It may not exist yet."""
    return Path(os.environ.get("DDICOCO_CACHE") or user_cache_path("ddicoco-bench")).expanduser()


def part_size(name: str) -> int:
    return sum(file.stat().st_size for file in (cache_folder() / name).rglob("*") if file.is_file())


def clear_cache() -> int:
    """Delete what can be made again offline, and return its bytes."""
    freed = 0
    parts = [cache_folder() / name for name in ("images", "found", "downloads")]
    for file in [file for part in parts for file in part.rglob("*")]:
        if _REBUILT.fullmatch(file.relative_to(cache_folder()).as_posix()):
            freed += file.stat().st_size
            file.unlink()
    return freed


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
