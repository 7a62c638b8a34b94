"""Reading all entries, and making the table of each track."""

from dataclasses import replace
from pathlib import Path

from ddicoco_bench.errors import InputError
from ddicoco_bench.leaderboard.benchmarks import Benchmarks
from ddicoco_bench.leaderboard.entry import SUBMISSIONS, Entry, read_entry, read_metadata
from ddicoco_bench.reporting.results import ModelTable, results_together
from ddicoco_bench.scoring.options import ScoringOptions


def read_entries(
    root: Path, benchmarks: Benchmarks, only: str | None = None
) -> tuple[list[Entry], dict[str, str]]:
    """The entries that can be read, and the folder and fault of each of the others.

    With `only`, entries on other benchmarks are passed over, so those benchmarks are not downloaded.
    """
    if not (root / SUBMISSIONS).is_dir():
        raise InputError(f"There is no {root / SUBMISSIONS} folder. Run this in a clone of ddicoco-bench.")
    entries, faults = [], {}
    for folder in sorted((root / SUBMISSIONS).glob("[!.]*")):
        if folder.name == "README.md":
            continue
        try:
            metadata = read_metadata(folder)
            if only in (None, metadata.benchmark):
                entries.append(read_entry(folder, metadata, benchmarks[metadata.benchmark]))
        except InputError as error:
            faults[folder.name] = str(error)
    return entries, faults


def track_table(entries: list[Entry], track: str) -> ModelTable | None:
    """`ddicoco-bench table` of one benchmark's entries on the track: best first, named by folder."""
    if not (models := [entry.predictions for entry in entries if entry.metadata.track == track]):
        return None
    results = results_together(models, [ScoringOptions()] * len(models))
    table = ModelTable.of({result.name: result for result in results})
    order = sorted(table.models, key=lambda name: table.standings[name].rank)
    return replace(table, models={name: table.models[name] for name in order})
