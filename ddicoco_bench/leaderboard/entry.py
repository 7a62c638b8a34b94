"""An entry: a folder with `entry.toml` and `predictions.csv`."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from ddicoco_bench.benchmark.loading import BUILT_IN
from ddicoco_bench.benchmark.table import DDICOCO, Benchmark
from ddicoco_bench.errors import InputError, raise_faults
from ddicoco_bench.files.downloads import Download
from ddicoco_bench.files.records import Record, read_record
from ddicoco_bench.leaderboard.benchmarks import Benchmarks
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.predictions.runs import read_predictions

SCHEMA = 2
SUBMISSIONS = "submissions"
METADATA_FILE, PREDICTIONS_FILE = "entry.toml", "predictions.csv"
MAX_BYTES = {METADATA_FILE: 2**15, PREDICTIONS_FILE: 8 * 2**20}
FOLDER_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")
_HEADER = re.compile(rb"(\xef\xbb\xbf)?image_id,score(,seed)?(,held_out_fold)?\r?\n")


def _one_line(text: str) -> str:
    if not (line := " ".join(text.split())) or not line.isprintable():
        raise ValueError("must be visible text, without control characters")
    return line


def _https(url: str) -> str:
    parts = urlsplit(url)
    if (
        not url.startswith("https://")
        or not parts.hostname
        or "@" in parts.netloc
        or re.search(r"[\s\\]", url)
    ):
        raise ValueError("must be an https:// address, without spaces or a user name")
    return url


def _built_in(name: str) -> str:
    if name.lower() not in BUILT_IN:
        raise ValueError(f"must be {' or '.join(BUILT_IN)}")
    return name.lower()


Name = Annotated[str, Field(max_length=80), AfterValidator(_one_line)]
Sentence = Annotated[str, Field(max_length=400), AfterValidator(_one_line)]
Link = Annotated[Sentence, AfterValidator(_https)]


class PinnedRun(Record):
    """A predictions file that is not ours to commit. Only maintainers' entries have these."""

    url: Link
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class Metadata(Record):
    name: Name
    benchmark: Annotated[str, AfterValidator(_built_in)] = DDICOCO
    authors: list[Name] = Field(min_length=1, max_length=30)
    track: Literal["ood", "finetune"]
    training_data: Sentence
    ddi_seen: Literal["no", "training-folds", "unknown"]  # Of the entry's own benchmark.
    unanswered: Literal["malignant", "benign"] | None = None  # What an image with no answer is taken for.
    links: list[Link] = Field(default=[], max_length=5)
    runs: list[PinnedRun] = Field(default=[])

    @model_validator(mode="after")
    def _declaration_fits_track(self) -> Self:
        if (self.track, self.ddi_seen) in (("ood", "training-folds"), ("finetune", "no")):
            raise ValueError(f"ddi_seen = {self.ddi_seen!r} does not fit the track {self.track}")
        return self


@dataclass(frozen=True)
class Entry:
    folder_name: str
    metadata: Metadata
    predictions: Predictions  # Named for the folder.


def file_faults(name: str, size: int, is_plain_file: bool) -> list[str]:
    """What is wrong with a file for an entry, judged without opening it."""
    if name not in MAX_BYTES:
        return [f"{name!r} is not allowed: an entry holds only {METADATA_FILE} and {PREDICTIONS_FILE}"]
    if not is_plain_file:
        return [f"{name} must be a plain file, not a link, a folder or a program"]
    return [f"{name} is over the limit of {MAX_BYTES[name]:,} bytes"] if size > MAX_BYTES[name] else []


def check_name(metadata: Metadata, others: Mapping[str, bytes]) -> None:
    """Refuse a name like that of another entry on the benchmark. `others` has each folder's `entry.toml`."""
    for folder, content in others.items():
        name, benchmark = name_and_benchmark(content)
        if benchmark == metadata.benchmark and _name_key(name) == _name_key(metadata.name):
            raise InputError(f"The entry {folder} is already named {metadata.name!r}. Choose another name.")


def name_and_benchmark(content: bytes) -> tuple[str, str]:
    """From an `entry.toml` that may be faulty, which is no reason to refuse another entry."""
    fields = {}
    with suppress(UnicodeDecodeError, tomllib.TOMLDecodeError):
        fields = tomllib.loads(content.decode("utf-8-sig"))
    return str(fields.get("name", "")), str(fields.get("benchmark", DDICOCO)).lower()


def entries_beside(folder: Path) -> dict[str, bytes]:
    """For `check_name`."""
    files = folder.absolute().parent.glob(f"*/{METADATA_FILE}")
    return {
        file.parent.name: file.read_bytes() for file in files if file.parent.name != folder.absolute().name
    }


def _name_key(name: str) -> list[str]:
    return unicodedata.normalize("NFKC", name).casefold().split()


def read_metadata(folder: Path) -> Metadata:
    """Check what an entry's folder holds, and read its `entry.toml`."""
    if folder.is_symlink() or not folder.is_dir() or not FOLDER_NAME.fullmatch(folder.absolute().name):
        raise InputError(
            f"{str(folder)!r} is not an entry: a folder named in lower-case letters, digits and '-'."
        )
    files = [file for file in sorted(folder.iterdir()) if file.name != ".DS_Store"]
    raise_faults(
        folder,
        [
            fault
            for file in files
            for fault in file_faults(
                file.name, file.lstat().st_size, file.is_file() and not file.is_symlink()
            )
        ],
    )
    return read_record(folder / METADATA_FILE, Metadata, SCHEMA)


def read_submission(folder: Path, benchmarks: Benchmarks) -> Entry:
    """An entry from anyone, on the benchmark that it names."""
    if (metadata := read_metadata(folder)).runs:
        raise InputError(
            f"{folder}: a submission brings its {PREDICTIONS_FILE}, and names no runs by address."
        )
    return read_entry(folder, metadata, benchmarks[metadata.benchmark])


def read_entry(folder: Path, metadata: Metadata, benchmark: Benchmark) -> Entry:
    """Read an entry's predictions as `score` would."""
    name, own = folder.absolute().name, folder / PREDICTIONS_FILE
    if bool(metadata.runs) == own.exists():
        raise InputError(f"{folder} needs {PREDICTIONS_FILE} or pinned runs, and not both.")
    if own.exists() and not _HEADER.match(own.read_bytes()):
        raise InputError(
            f"{own} must start with the header image_id,score and may add only seed and held_out_fold. "
            "`ddicoco-bench submit` writes it so."
        )
    pinned = [Download(run.url, run.sha256).fetch(f"It is a run of {folder}.") for run in metadata.runs]
    predictions = read_as_entry(pinned or [own], metadata, benchmark)
    return Entry(name, metadata, replace(predictions, name=name))


def read_as_entry(
    files: Sequence[str | Path], metadata: Metadata, benchmark: Benchmark, **reading: Any
) -> Predictions:
    """The board takes every image, and fits every threshold by one rule."""
    declared: dict[str, Any] = {"track": metadata.track, "unanswered": metadata.unanswered}
    read = read_predictions(files, benchmark, allow_missing=None, **declared, **reading)
    note = (
        () if read.thresholds is None else ("The board fits its own thresholds, so the file's are not used.",)
    )
    return replace(read, thresholds=None, notes=(*read.notes, *note))
