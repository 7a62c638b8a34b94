"""Knowing a prepared folder, and remembering where they were written."""

import json
import re
from pathlib import Path

from ddicoco_bench.errors import refuse_later_release
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.cache import cache_folder

SCHEMA = 1
MARKER = "ddicoco-bench.json"


def is_ours(name: str) -> bool:
    return bool(
        re.fullmatch(r"README\.md|\.gitignore|skin_colour\.png|data/fold\d-[0-9a-f]{16}\.parquet", name)
    )


def mark(folder: Path, benchmark: str) -> None:
    (folder / ".gitignore").write_text("# Patients' photographs: never commit or share this folder.\n*\n")
    (folder / MARKER).write_text(json.dumps({"schema": SCHEMA, "benchmark": benchmark}))


def prepared_benchmark(folder: Path) -> str | None:
    """The name of the benchmark that the folder holds, or None if `prepare` did not write it."""
    if not (folder / MARKER).is_file():
        return None
    marker = json.loads((folder / MARKER).read_bytes())
    refuse_later_release(folder, marker["schema"], SCHEMA)
    return marker["benchmark"]


def remember(folder: Path) -> None:
    folders = dict.fromkeys([folder.resolve(), *filter(Path.is_dir, remembered())])
    write_file(cache_folder() / "prepared.txt", "\n".join(map(str, folders)))


def remembered() -> list[Path]:
    """The latest first."""
    note = cache_folder() / "prepared.txt"
    return list(map(Path, note.read_text("utf-8").splitlines())) if note.is_file() else []
