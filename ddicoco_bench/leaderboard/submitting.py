"""Making an entry from a user's predictions."""

import re
import unicodedata
from pathlib import Path

import tomli_w

from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.atomic import atomic_folder
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.leaderboard.entry import (
    METADATA_FILE,
    PREDICTIONS_FILE,
    SCHEMA,
    SUBMISSIONS,
    Metadata,
    check_name,
    entries_beside,
)
from ddicoco_bench.leaderboard.ranking import read_entries, track_table
from ddicoco_bench.predictions.runs import Predictions


def write_entry(root: Path, metadata: Metadata, predictions: Predictions) -> Path:
    """Only ids, scores, seeds and folds are written: never the labels that a user's file may hold."""
    letters = unicodedata.normalize("NFKD", metadata.name).encode("ascii", "ignore").decode().lower()
    if not (name := "-".join(re.findall(r"[a-z0-9]+", letters))[:64]):
        raise InputError("The name needs a Latin letter or a digit, to name its folder by.")
    if (folder := root / SUBMISSIONS / name).exists():
        raise InputError(f"{folder} exists. Choose another --name, or delete it if it is your own draft.")
    check_name(metadata.name, entries_beside(folder))
    fields = {"schema": SCHEMA, **metadata.model_dump(exclude={"runs"})}
    with atomic_folder(folder, ours=lambda _: False, marker=METADATA_FILE) as draft:
        (draft / METADATA_FILE).write_bytes(tomli_w.dumps(fields).encode())
        write_csv(draft / PREDICTIONS_FILE, predictions.to_frame())
    return folder


def standing_text(root: Path, folder: Path, predictions: Predictions) -> str:
    entries, unread = read_entries(root, predictions.benchmark)
    if folder.name in unread or not (table := track_table(entries, predictions.track)):
        return f"It would fail its check: {unread[folder.name]}"
    own = table.standings[folder.name]
    text = f"It would rank {own.rank} of {len(table.models)} on the {predictions.track} track"
    if own.rank > 1:
        text += f"; a paired test {'cannot' if own.ties_best else 'can'} tell it from the leader"
    elif tied := sum(standing.ties_best for standing in table.standings.values()) - 1:
        text += f", tied with {count(tied, 'other')}"
    lacking = f" That leaves out entries that cannot be read or fetched: {', '.join(unread)}."
    return f"{text}.{lacking if unread else ''}"
