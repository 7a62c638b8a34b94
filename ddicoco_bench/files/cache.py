"""The cache folder, and downloads into it that are pinned by checksum."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from ddicoco_bench.errors import InputError

TIMEOUT_SECONDS = 20
PARTS = {
    "images": "Resized images for training, one file for each image set and size",
    "found": "What the lesion finder has measured, so that it can resume",
    "downloads": "The annotations, and leaderboard entries' runs",
    "ddicoco": "The dataset, if `load` prepared one here",
}
# Only these files are ever deleted, as DDICOCO_CACHE may name a folder that holds others.
_REBUILT = re.compile(r"(images|found)/[0-9a-f]{24}\.(u8|json|jsonl|lock)|images/\.partial-[^/]+/[^/]+")


def cache_folder() -> Path:
    """`DDICOCO_CACHE`, or the user's cache. It may not exist yet."""
    return Path(os.environ.get("DDICOCO_CACHE") or user_cache_path("ddicoco-bench")).expanduser()


def part_size(name: str) -> int:
    return sum(file.stat().st_size for file in (cache_folder() / name).rglob("*") if file.is_file())


def clear_cache() -> int:
    """Delete what can be made again offline, and return its bytes."""
    freed = 0
    for file in [file for name in ("images", "found") for file in (cache_folder() / name).rglob("*")]:
        if _REBUILT.fullmatch(file.relative_to(cache_folder()).as_posix()):
            freed += file.stat().st_size
            file.unlink()
    return freed


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    @property
    def cached(self) -> Path:
        return cache_folder() / "downloads" / f"{self.sha256[:12]}-{self.url.rpartition('/')[2]}"

    def fetch(self, advice: str = "") -> Path:
        """The file in the cache, downloaded first unless a copy with the right checksum is there."""
        if self.cached.is_file() and sha256_of(self.cached) == self.sha256:
            return self.cached
        import pooch  # Slow to import, and a warm cache does not need it.

        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(self.url, self.sha256, self.cached.name, self.cached.parent, downloader=downloader)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Could not download a file: {_cause(error)}.\n"
                f"Fetch    {self.url}\nSHA-256  {self.sha256}\nSave as  {self.cached}\n{advice}".rstrip()
            ) from error
        return self.cached


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the connection failed"
    if isinstance(error, ValueError):
        return "what arrived has the wrong checksum"
    return f"the cache cannot be written ({error}); DDICOCO_CACHE sets another folder"
