"""The folder that `prepare` writes: knowing one, reading its table, and remembering where they are."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from ddicoco_bench.benchmark.manifest import load_frame
from ddicoco_bench.benchmark.table import Benchmark, ContrastMeasure
from ddicoco_bench.errors import InputError, refuse_later_release
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.cache import cache_folder

SCHEMA = 1
MARKER = "ddicoco-bench.json"


def is_ours(name: str) -> bool:
    return bool(
        re.fullmatch(r"README\.md|\.gitignore|skin_colour\.png|data/fold\d-[0-9a-f]{16}\.parquet", name)
    )


def mark(folder: Path, benchmark: Benchmark) -> None:
    (folder / ".gitignore").write_text("# Patients' photographs: never commit or share this folder.\n*\n")
    about = {"synthetic": benchmark.synthetic, "contrast": benchmark.contrast and asdict(benchmark.contrast)}
    (folder / MARKER).write_text(json.dumps({"schema": SCHEMA, "benchmark": benchmark.name, **about}))


def load_prepared(folder: Path) -> Benchmark:
    from pyarrow import parquet

    if not (shards := sorted(folder.glob("data/*.parquet"))):
        raise InputError(f"{folder} has lost its data. Run `ddicoco-bench prepare` again.")
    columns = [name for name in parquet.read_schema(shards[0]).names if name != "image"]
    rows = pd.concat(parquet.read_table(shard, columns=columns).to_pandas() for shard in shards)
    benchmark, marker = load_frame(rows), json.loads((folder / MARKER).read_bytes())
    # Release 0.2.0 said this only on the card, and kept no patients.
    is_synthetic = marker.get("synthetic") or "are synthetic" in (folder / "README.md").read_text("utf-8")
    notes = (
        () if "contrast" in marker else ("This dataset names no patients. Prepare it again to keep them.",)
    )
    return replace(
        benchmark,
        name=marker["benchmark"],
        contrast=ContrastMeasure(**marker["contrast"]) if marker.get("contrast") else benchmark.contrast,
        folder=folder,
        synthetic=is_synthetic,
        files=tuple(shard.resolve() for shard in shards),
        notes=notes,
    )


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
