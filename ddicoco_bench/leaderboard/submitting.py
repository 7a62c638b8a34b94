"""Making an entry from a user's predictions."""

import re
import unicodedata
from pathlib import Path

import tomli_w

from ddicoco_bench.benchmark.table import DDICOCO
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.atomic import atomic_folder
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.leaderboard.benchmarks import Benchmarks
from ddicoco_bench.leaderboard.entry import (
    METADATA_FILE,
    PREDICTIONS_FILE,
    SCHEMA,
    SUBMISSIONS,
    Metadata,
    check_name,
    entries_beside,
    name_and_benchmark,
)
from ddicoco_bench.leaderboard.ranking import read_entries, track_table
from ddicoco_bench.predictions.model import Predictions


def write_entry(root: Path, metadata: Metadata, predictions: Predictions) -> Path:
    """Only ids, scores, seeds and folds are written: never the labels that a user's file may hold."""
    if (folder := _folder_for(root, metadata)).exists():
        raise InputError(f"{folder} exists. Choose another --name, or delete it if it is your own draft.")
    check_name(metadata, entries_beside(folder))
    unstated = {"runs", "benchmark"} if metadata.benchmark == DDICOCO else {"runs"}
    # An entry that declares no such rule stays readable by earlier releases.
    fields = {
        "schema": SCHEMA if metadata.unanswered else 1,
        **metadata.model_dump(exclude=unstated, exclude_none=True),
    }
    with atomic_folder(folder, ours=lambda _: False, marker=METADATA_FILE) as draft:
        (draft / METADATA_FILE).write_bytes(tomli_w.dumps(fields).encode())
        write_csv(draft / PREDICTIONS_FILE, predictions.to_frame())
    return folder


def _folder_for(root: Path, metadata: Metadata) -> Path:
    """One name may be on each benchmark. The second to come gets its benchmark's name as well."""
    letters = unicodedata.normalize("NFKD", metadata.name).encode("ascii", "ignore").decode().lower()
    if not (name := "-".join(re.findall(r"[a-z0-9]+", letters))):
        raise InputError("The name needs a Latin letter or a digit, to name its folder by.")
    first = root / SUBMISSIONS / name[:64] / METADATA_FILE
    if first.is_file() and name_and_benchmark(first.read_bytes())[1] != metadata.benchmark:
        name = f"{metadata.benchmark}-{name}"
    return root / SUBMISSIONS / name[:64]


def standing_text(root: Path, folder: Path, metadata: Metadata, benchmarks: Benchmarks) -> str:
    entries, unread = read_entries(root, benchmarks, only=metadata.benchmark)
    if folder.name in unread or not (table := track_table(entries, metadata.track)):
        return f"It would fail its check: {unread[folder.name]}"
    own = table.standings[folder.name]
    text = f"It would rank {own.rank} of {len(table.models)} on the {metadata.track} track"
    if own.rank > 1:
        text += f"; a paired test {'cannot' if own.ties_best else 'can'} tell it from the leader"
    elif tied := sum(standing.ties_best for standing in table.standings.values()) - 1:
        text += f", tied with {count(tied, 'other')}"
    lacking = f" That leaves out entries that cannot be read or fetched: {', '.join(unread)}."
    return f"{text}.{lacking if unread else ''}"
