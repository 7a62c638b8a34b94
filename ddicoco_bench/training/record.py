"""`run.json`: what a training folder was made from. Reading it needs no torch."""

import json
from pathlib import Path
from typing import Any

from ddicoco_bench.benchmark.table import Benchmark, table_checksum
from ddicoco_bench.errors import InputError, raise_faults, refuse_later_release
from ddicoco_bench.files.atomic import write_file

SCHEMA = 2
RECORD_FILE = "run.json"


def read_run(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD_FILE).read_bytes())
        schema, settings = int(record["schema"]), record["settings"]
        if schema == 1:
            for stage in ("isic", "finetune"):
                settings["recipe"][stage]["freeze_batch_norm"] = False
    except OSError as error:
        raise InputError(f"Cannot read {folder / RECORD_FILE}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / RECORD_FILE} was not written by `ddicoco-bench baseline`.") from error
    refuse_later_release(folder, schema, SCHEMA)
    return record


def benchmark_record(benchmark: Benchmark) -> dict[str, str]:
    return {
        "name": benchmark.name,
        "table_sha256": benchmark.fingerprint,
        "patients_sha256": table_checksum(benchmark.table[["cluster"]]),
    }


def as_recorded(benchmark: Benchmark, folder: Path) -> Benchmark:
    """A run that began under the benchmark's former split goes on under it."""
    if not (folder / RECORD_FILE).exists():
        return benchmark
    former, recorded = benchmark.as_formerly_split(), read_run(folder)["settings"]["benchmark"]
    return former if benchmark_record(former).items() <= recorded.items() else benchmark


def check_settings(folder: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder that holds anything but a run with these settings."""
    if not (folder / RECORD_FILE).exists():
        if folder.exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
            raise InputError(f"{folder} exists and was not written by this command. Give another --out.")
        return
    theirs, ours = _flat(read_run(folder)["settings"]), _flat(settings)
    changes = [
        f"{key} was {theirs.get(key)}, and is now {ours[key]}" for key in ours if theirs.get(key) != ours[key]
    ]
    advice = "give another --out"
    if any(change.startswith("recipe.") for change in changes):
        advice += f", or go on with the run's own recipe: --model {folder / RECORD_FILE}"
    raise_faults(f"{folder}, a run with other settings,", changes and [*changes, advice])


def write_run(folder: Path, settings: dict[str, Any], environment: dict[str, Any]) -> None:
    """Record the settings, and each environment that has worked on the run."""
    environments = read_run(folder)["environments"] if (folder / RECORD_FILE).exists() else []
    if environment not in environments:
        record = {"schema": SCHEMA, "settings": settings, "environments": [*environments, environment]}
        write_file(folder / RECORD_FILE, json.dumps(record, indent=2) + "\n")


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
