"""The cache folder."""

import hashlib
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

PARTS = {
    "images": "Resized images for training, one file for each image set and size",
    "features": "Each encoder's features of those images, for probes",
    "answers": "A model's answers in a run that was stopped, so that it can resume",
    "found": "What the lesion finder has measured, so that it can resume",
    "downloads": "The benchmarks' tables, MILK10k's images, and leaderboard entries' runs",
    "ddicoco": "DDI-CoCo as a dataset, if `load` prepared it here",
    "milk10k": "MILK10k as a dataset, if `load` prepared it here",
}
# Only these files are ever deleted, as DDICOCO_CACHE may name a folder that holds others.
_REBUILT = re.compile(r"(images|found|features|answers)/[0-9a-f]{24}\.(u8|json|jsonl|npy|lock)")
_PARTIAL = re.compile(r"\w+/\.partial-[^/]+/[^/]+")
ABANDONED_AFTER = 3600  # In seconds. A running command may still be writing a younger partial file.


def cache_folder() -> Path:
    """`DDICOCO_CACHE`, or the user's cache. It may not exist yet."""
    return Path(os.environ.get("DDICOCO_CACHE") or user_cache_path("ddicoco-bench")).expanduser()


def part_size(name: str) -> int:
    return sum(file.stat().st_size for file in (cache_folder() / name).rglob("*") if file.is_file())


def clear_cache() -> int:
    """Delete what can be made again offline, and return its bytes."""
    freed = 0
    parts = [cache_folder() / name for name in ("images", "features", "found", "answers", "downloads")]
    for file in [file for part in parts for file in part.rglob("*")]:
        name, status = file.relative_to(cache_folder()).as_posix(), file.stat()
        if _REBUILT.fullmatch(name) or (
            _PARTIAL.fullmatch(name) and time.time() - status.st_mtime > ABANDONED_AFTER
        ):
            with suppress(PermissionError):  # Windows keeps a file that a running command has open.
                file.unlink()
                freed += status.st_size
    return freed


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
