"""Making an entry from a user's predictions."""

import json
import re
import unicodedata
from pathlib import Path

from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.atomic import atomic_folder
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.leaderboard.entry import METADATA_FILE, PREDICTIONS_FILE, SCHEMA, SUBMISSIONS, Metadata
from ddicoco_bench.leaderboard.ranking import rank, read_entries
from ddicoco_bench.predictions.runs import Predictions


def write_entry(root: Path, metadata: Metadata, predictions: Predictions) -> Path:
    """Only ids, scores, seeds and folds are written: never the labels that a user's file may hold."""
    letters = unicodedata.normalize("NFKD", metadata.name).encode("ascii", "ignore").decode().lower()
    if not (name := "-".join(re.findall(r"[a-z0-9]+", letters))[:64]):
        raise InputError("The name needs a Latin letter or a digit, to name its folder by.")
    if (folder := root / SUBMISSIONS / name).exists():
        raise InputError(f"{folder} exists. Choose another --name, or delete it if it is your own draft.")
    fields = {"schema": SCHEMA, **metadata.model_dump(exclude={"runs"})}
    with atomic_folder(folder, ours=lambda _: False, marker=METADATA_FILE) as draft:
        # For printable text and lists of it, JSON is TOML.
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items()]
        (draft / METADATA_FILE).write_text("".join(lines), "utf-8", newline="\n")
        write_csv(draft / PREDICTIONS_FILE, predictions.to_frame())
    return folder


def standing_text(root: Path, folder: Path, predictions: Predictions) -> str:
    try:
        standings = rank(read_entries(root, predictions.benchmark), predictions.track)
    except InputError as error:
        return f"Its rank is unknown, because other entries cannot be read. {str(error).splitlines()[0]}"
    own = next(standing for standing in standings if standing.entry.folder_name == folder.name)
    place = f"It would rank {own.rank} of {len(standings)} on the {predictions.track} track"
    if own.rank > 1:
        return f"{place}; a paired test {'cannot' if own.ties_leader else 'can'} tell it from the leader."
    tied = sum(standing.ties_leader for standing in standings) - 1
    return f"{place}, tied with {count(tied, 'other')}." if tied else f"{place}."
