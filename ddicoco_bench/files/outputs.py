"""The one rule for files that a user names as outputs.

An output never replaces an input. It replaces another file only if that is recognisably the same kind
of output, or with `force`.
"""

import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.cache import cache_folder, sha256_of

if TYPE_CHECKING:
    from PIL import Image

_ENDS = 2**16  # A file is recognised by this many bytes from each of its ends.


def signature(kind: str) -> str:
    """The words that an output carries in its metadata or a comment."""
    return f"ddicoco-bench {kind}"


@dataclass(frozen=True)
class Kind:
    name: str
    pattern: str
    never_named: str | None = None

    @classmethod
    def signed(cls, name: str) -> Kind:
        return cls(name, re.escape(signature(name)))

    @classmethod
    def with_header(cls, name: str, header: str, never_named: str | None = None) -> Kind:
        """A CSV whose whole first line matches the regular expression."""
        return cls(name, rf"\A(?:{header})\r?\n", never_named)

    def describes(self, path: Path) -> bool:
        if path.stem.lower() == self.never_named:
            return False
        with path.open("rb") as file:
            head = file.read(_ENDS)
            file.seek(max(path.stat().st_size - _ENDS, len(head)))
            return re.search(self.pattern.encode(), head + file.read()) is not None


@dataclass(frozen=True)
class RememberedKind(Kind):
    """Users write such files too, and they have no room for a signature. The cache knows ours by content."""

    pattern: str = ""

    def describes(self, path: Path) -> bool:
        return self._note_on(path).exists()

    def remember(self, path: Path) -> None:
        with suppress(OSError):  # The file can then be replaced only by force.
            write_file(self._note_on(path), "")

    def _note_on(self, path: Path) -> Path:
        return cache_folder() / "written" / sha256_of(path)


def signed_png(image: Image.Image, kind: Kind) -> bytes:
    from PIL.PngImagePlugin import PngInfo

    notes, buffer = PngInfo(), io.BytesIO()
    notes.add_text("Software", signature(kind.name))
    image.save(buffer, "PNG", compress_level=3, pnginfo=notes)
    return buffer.getvalue()


Output = tuple[Path | None, Kind]


def check_outputs(outputs: Iterable[Output], inputs: Iterable[object], *, force: bool = False) -> None:
    """Call this before the work, with all of its outputs. Inputs that are not paths are ignored."""
    named = [(path, kind) for path, kind in outputs if path is not None]
    seen = set()
    for path, _ in named:
        if path.resolve() in seen:
            raise InputError(f"{path} is named for two outputs. Give each its own file.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file, so it cannot be written. Give another name.")
        seen.add(path.resolve())
    if not (existing := [(path, kind) for path, kind in named if path.exists()]):
        return
    read = {_identity(Path(path).expanduser()) for path in inputs if isinstance(path, str | os.PathLike)}
    for path, kind in existing:
        if _identity(path) in read:
            raise InputError(f"{path} is one of the inputs. Write to another file.")
        if not (force or path.stat().st_size == 0 or kind.describes(path)):
            raise InputError(
                f"{path} exists, and is no {kind.name} from ddicoco-bench. Write to another file, or "
                "replace it with --force (force=True in Python)."
            )


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every link to a file, and every spelling of its name."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
