"""Reading all entries, and making the table of each track."""

from dataclasses import replace
from pathlib import Path

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.leaderboard.entry import SUBMISSIONS, Entry, read_entry
from ddicoco_bench.reporting.results import ModelTable, tabulate


def read_entries(root: Path, benchmark: Benchmark) -> tuple[list[Entry], dict[str, str]]:
    """The entries that can be read, and the folder and fault of each of the others."""
    if not (root / SUBMISSIONS).is_dir():
        raise InputError(f"There is no {root / SUBMISSIONS} folder. Run this in a clone of ddicoco-bench.")
    entries, faults = [], {}
    for folder in sorted((root / SUBMISSIONS).glob("[!.]*")):
        try:
            entries += [] if folder.name == "README.md" else [read_entry(folder, benchmark)]
        except InputError as error:
            faults[folder.name] = str(error)
    return entries, faults


def track_table(entries: list[Entry], track: str) -> ModelTable | None:
    """`ddicoco-bench table` of the track's entries, best first and named by their folders."""
    if not (models := [entry.predictions for entry in entries if entry.metadata.track == track]):
        return None
    table = tabulate(models)
    order = sorted(table.models, key=lambda name: table.standings[name].rank)
    return replace(table, models={name: table.models[name] for name in order})
