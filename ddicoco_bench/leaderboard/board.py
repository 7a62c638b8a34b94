"""`leaderboard.md` and its figures: the same bytes on every machine."""

from dataclasses import dataclass
from pathlib import Path

from ddicoco_bench.benchmark.loading import BUILT_IN
from ddicoco_bench.benchmark.table import DDICOCO, Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.leaderboard.benchmarks import Benchmarks
from ddicoco_bench.leaderboard.entry import Entry, Metadata
from ddicoco_bench.leaderboard.figure import forest_figure
from ddicoco_bench.leaderboard.ranking import read_entries, track_table
from ddicoco_bench.leaderboard.tables import track_tables
from ddicoco_bench.predictions.tracks import TRACKS
from ddicoco_bench.reporting import paper
from ddicoco_bench.reporting.model_tables import forest_columns
from ddicoco_bench.reporting.results import ModelTable
from ddicoco_bench.reporting.templating import render
from ddicoco_bench.reporting.wording import measure_text

BOARD_FILE = "leaderboard.md"
FIGURE_ROWS = 25
CAPTION = (
    "Lines are 95% intervals. An open point in the first panel is an AUC shown to be below the leader's."
)


@dataclass(frozen=True)
class BoardSection:
    name: str  # As entries give it.
    benchmark: Benchmark
    tracks: dict[str, ModelTable | None]

    def figure_file(self, track: str) -> str:
        return (
            f"docs/leaderboard-{track}.svg"
            if self.name == DDICOCO
            else f"docs/leaderboard-{self.name}-{track}.svg"
        )


def build_board(root: Path, benchmarks: Benchmarks) -> dict[str, str]:
    """Each of the board's files, by its path from the root."""
    entries, faults = read_entries(root, benchmarks)
    if faults:
        # A benchmark that cannot be fetched is the same fault for each of its entries.
        raise InputError("\n\n".join(dict.fromkeys(faults.values())))
    about = {entry.folder_name: entry.metadata for entry in entries}
    sections = _sections(entries, benchmarks)
    figures = {
        section.figure_file(track): _figure(table, about)
        for section in sections
        for track, table in section.tracks.items()
        if table
    }
    page = render(
        __package__,
        "leaderboard.md",
        sections=sections,
        about=about,
        measure_text=measure_text,
        track_tables=track_tables,
        paper=paper,
        figure_rows=FIGURE_ROWS,
    )
    return {**figures, BOARD_FILE: page}


def _sections(entries: list[Entry], benchmarks: Benchmarks) -> list[BoardSection]:
    entered = {entry.metadata.benchmark for entry in entries} or {benchmarks.asked_for}
    sections = []
    for name in filter(entered.__contains__, BUILT_IN):
        own = [entry for entry in entries if entry.metadata.benchmark == name]
        sections.append(
            BoardSection(name, benchmarks[name], {track: track_table(own, track) for track in TRACKS})
        )
    return sections


def stale_files(root: Path, files: dict[str, str]) -> list[str]:
    return [
        name
        for name, text in files.items()
        if not (root / name).is_file() or (root / name).read_bytes() != text.encode()
    ]


def write_board(root: Path, files: dict[str, str]) -> None:
    for name in stale_files(root, files):
        write_file(root / name, files[name])


def _figure(table: ModelTable, about: dict[str, Metadata]) -> str:
    names = {folder: about[folder].name for folder in list(table.models)[:FIGURE_ROWS]}
    warning = "Synthetic benchmark, not DDI. " if table.first.synthetic else ""
    return forest_figure(names, forest_columns(table), warning + CAPTION)
