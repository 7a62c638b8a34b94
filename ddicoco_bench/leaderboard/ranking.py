"""Reading all entries, and ranking them with ties shown as ties."""

from dataclasses import dataclass
from pathlib import Path

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.leaderboard.entry import SUBMISSIONS, Entry, read_entry
from ddicoco_bench.scoring.comparison import overall_p
from ddicoco_bench.stats.estimates import ALPHA
from ddicoco_bench.stats.intervals import holm


@dataclass(frozen=True)
class Standing:
    rank: int
    entry: Entry
    ties_leader: bool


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


def rank(entries: list[Entry], track: str) -> list[Standing]:
    aucs = {entry.folder_name: _auc(entry) for entry in entries if entry.metadata.track == track}
    ranked = sorted((e for e in entries if e.folder_name in aucs), key=lambda e: (-_auc(e), e.folder_name))
    # Among many equal models, unadjusted tests would set most apart from whichever was luckiest.
    p = holm(
        {entry.folder_name: overall_p(ranked[0].result.model, entry.result.model) for entry in ranked[1:]}
    )
    order = [aucs[entry.folder_name] for entry in ranked]
    return [
        Standing(order.index(aucs[e.folder_name]) + 1, e, p.get(e.folder_name, 1) >= ALPHA) for e in ranked
    ]


def _auc(entry: Entry) -> float:
    auc = entry.result.groups["all"].auc
    if auc.value is None:
        raise InputError(f"{entry.folder_name} cannot be ranked: {auc.reason}.")
    return round(auc.value, 12)  # Equal AUCs must sort alike on every machine.
