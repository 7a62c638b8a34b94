"""Downloads into the cache. A file is put there only once it is whole, and has passed its check."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import atomic_file
from ddicoco_bench.files.cache import cache_folder, sha256_of
from ddicoco_bench.progress import progress

TIMEOUT_SECONDS = 20
MEGABYTE = 10**6


def downloads_folder() -> Path:
    return cache_folder() / "downloads"


def download(url: str, path: Path, check: Callable[[Path], object], advice: str = "") -> None:
    """`check` raises `InputError` for a file that is not the one wanted."""
    import requests  # Slow to import, and a warm cache does not need it.

    try:
        with atomic_file(path) as draft:
            with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as answer, draft.open("wb") as file:
                answer.raise_for_status()
                megabytes = math.ceil(int(answer.headers.get("Content-Length", 0)) / MEGABYTE)
                file.writelines(
                    progress(answer.iter_content(MEGABYTE), megabytes or None, "Downloading, in MB")
                )
            check(draft)
    except requests.HTTPError:
        cause = f"the server answered {answer.status_code}."
    except requests.RequestException:
        cause = "the connection failed."
    except OSError as error:
        cause = f"the cache cannot be written ({error}); DDICOCO_CACHE sets another folder."
    except InputError as error:
        cause = str(error).replace(f"{draft.parent}/", "")
    else:
        return
    raise InputError(
        f"Could not download a file: {cause}\nFetch    {url}\nSave as  {path}\n{advice}".rstrip()
    )


@dataclass(frozen=True)
class Download:
    """A file that is pinned by its bytes."""

    url: str
    sha256: str

    @property
    def cached(self) -> Path:
        return downloads_folder() / f"{self.sha256[:12]}-{self.url.rpartition('/')[2]}"

    def fetch(self, advice: str = "") -> Path:
        """The file in the cache, downloaded first unless a copy with the right checksum is there."""
        if not (self.cached.is_file() and sha256_of(self.cached) == self.sha256):
            download(self.url, self.cached, self._check, f"SHA-256  {self.sha256}\n{advice}")
        return self.cached

    def _check(self, file: Path) -> None:
        if sha256_of(file) != self.sha256:
            raise InputError("what arrived has the wrong checksum.")
