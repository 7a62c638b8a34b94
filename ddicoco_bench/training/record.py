"""`run.json`: what a training folder was made from. Reading it needs no torch."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from ddicoco_bench.benchmark.table import Benchmark, table_checksum
from ddicoco_bench.errors import InputError, raise_faults, refuse_later_release
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.records import Record
from ddicoco_bench.models.folders import RECORD_FILE
from ddicoco_bench.training.recipe import Recipe

SCHEMA = 3  # Each version only adds fields whose defaults are what the versions before it did.


class BenchmarkRecord(Record):
    name: str
    table_sha256: str
    patients_sha256: str
    images_sha256: str | None = None  # None until the images have been read.

    @classmethod
    def of(cls, benchmark: Benchmark, images_sha256: str | None = None) -> BenchmarkRecord:
        return cls(
            name=benchmark.name,
            table_sha256=benchmark.fingerprint,
            patients_sha256=table_checksum(benchmark.table[["cluster"]]),
            images_sha256=images_sha256,
        )


class IsicRecord(Record):
    listed: int
    used: int
    malignant: int
    subset: bool
    images_sha256: str
    table_sha256: str


class RunSettings(Record):
    """All that decides the predictions. The number of fine-tuning runs may grow, so it is not here."""

    recipe: Recipe
    probe: bool = False
    init: Literal["isic", "imagenet"]
    weights: str  # `hub`, `random`, or a file's checksum.
    seeds: int | None  # ISIC models.
    first_seed: int = 0
    precision: str
    benchmark: BenchmarkRecord
    isic: IsicRecord | None = None
    fades_sha256: str | None = None  # Of the masks that `recipe.fade` used, or `found`.
    groups_sha256: str | None = None  # Of the groups that `recipe.balance_by` used.


class Environment(Record):
    versions: dict[str, str]
    device: str
    processes: int
    precision: str
    compiled: bool
    batch_norm: Literal["whole batch", "each process"] | None = None  # Where its statistics were taken.


class RunRecord(Record):
    settings: RunSettings
    environments: list[Environment]


def read_run(folder: Path) -> RunRecord:
    try:
        fields = json.loads((folder / RECORD_FILE).read_bytes())
        refuse_later_release(folder, int(fields.pop("schema")), SCHEMA)
        return RunRecord.model_validate(fields)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {folder / RECORD_FILE}: {error.strerror}.") from error
    except (ValidationError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / RECORD_FILE} was not written by `ddicoco-bench baseline`.") from error


def recorded_settings(folder: Path) -> RunSettings | None:
    """None for a new folder. One that holds anything but a run is refused."""
    if (folder / RECORD_FILE).exists():
        return read_run(folder).settings
    if folder.exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise InputError(f"{folder} exists and was not written by this command. Give another --out.")
    return None


def as_recorded(benchmark: Benchmark, recorded: RunSettings | None) -> Benchmark:
    """A run that began under the benchmark's former split goes on under it."""
    if recorded is None:
        return benchmark
    former = benchmark.as_formerly_split()
    return (
        former
        if BenchmarkRecord.of(former, recorded.benchmark.images_sha256) == recorded.benchmark
        else benchmark
    )


def check_settings(folder: Path, settings: RunSettings) -> None:
    """Refuse a run with other settings. What is not yet known of the data is None, and is not compared."""
    if (recorded := recorded_settings(folder)) is None:
        return
    known = settings.model_dump(exclude_none=True) | {"recipe": settings.recipe.model_dump()}
    theirs, ours = _flat(recorded.model_dump()), _flat(known)
    changes = [
        f"{key} was {theirs.get(key)}, and is now {ours[key]}" for key in ours if theirs.get(key) != ours[key]
    ]
    advice = "give another --out"
    if any(change.startswith("recipe.") for change in changes):
        advice += f", or go on with the run's own recipe: --model {folder / RECORD_FILE}"
    raise_faults(f"{folder}, a run with other settings,", changes and [*changes, advice])


def write_run(folder: Path, settings: RunSettings, environment: Environment) -> None:
    """Record the settings, and each environment that has worked on the run."""
    environments = read_run(folder).environments if (folder / RECORD_FILE).exists() else []
    if environment not in environments:
        record = RunRecord(settings=settings, environments=[*environments, environment])
        write_file(
            folder / RECORD_FILE, json.dumps({"schema": SCHEMA, **record.model_dump()}, indent=2) + "\n"
        )


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
