"""Paths as Python calls take them."""

import os
from pathlib import Path

from ddicoco_bench.errors import InputError, kind

PathLike = str | os.PathLike[str]


def as_path(path: object, name: str) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"`{name}` is a path, not {kind(path)}.")
    return Path(path).expanduser()


def optional_path(path: object, name: str) -> Path | None:
    return None if path is None else as_path(path, name)
