"""`leaderboard.md` and its figures: the same bytes on every machine."""

import math
from pathlib import Path

from ddicoco_bench.benchmark.table import DDICOCO, Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.leaderboard.entry import Metadata
from ddicoco_bench.leaderboard.ranking import read_entries, track_table
from ddicoco_bench.predictions.tracks import TRACKS
from ddicoco_bench.reporting import paper
from ddicoco_bench.reporting.ranking import TIE, ForestColumn, forest_columns
from ddicoco_bench.reporting.results import ModelTable
from ddicoco_bench.reporting.templating import render
from ddicoco_bench.reporting.text_table import markdown_table, markdown_text
from ddicoco_bench.reporting.wording import measure_text

BOARD_FILE = "leaderboard.md"
FIGURE_ROWS = 25
PANEL_WIDTH = 150


def build_board(root: Path, benchmark: Benchmark) -> dict[str, str]:
    """Each of the board's files, by its path from the root."""
    entries, faults = read_entries(root, benchmark)
    if faults:
        raise InputError("\n\n".join(faults.values()))
    about = {entry.folder_name: entry.metadata for entry in entries}
    tracks = {track: track_table(entries, track) for track in TRACKS}
    files = {
        f"docs/leaderboard-{track}.svg": _figure(table, about) for track, table in tracks.items() if table
    }
    page = render(
        __package__,
        "leaderboard.md",
        benchmark=benchmark,
        measure=measure_text(benchmark.contrast),
        tracks=tracks,
        about=about,
        tables=lambda table: _tables(table, about),
        paper=paper if benchmark.name == DDICOCO else None,
        figure_rows=FIGURE_ROWS,
    )
    return {**files, BOARD_FILE: page}


def stale_files(root: Path, files: dict[str, str]) -> list[str]:
    return [
        name
        for name, text in files.items()
        if not (root / name).is_file() or (root / name).read_bytes() != text.encode()
    ]


def write_board(root: Path, files: dict[str, str]) -> None:
    for name in stale_files(root, files):
        write_file(root / name, files[name])


def _tables(table: ModelTable, about: dict[str, Metadata]) -> str:
    """The table's own, with each model as a ranked link to its entry."""
    names, ranked = [markdown_text(about[folder].name) for folder in table.models], []
    for folder, name in zip(table.models, names, strict=True):
        standing = table.standings[folder]
        mark = f"&nbsp;{TIE}" if standing.ties_best and len(names) > 1 else ""
        warning = "<br>(may have seen DDI)" if about[folder].ddi_seen == "unknown" else ""
        ranked.append(f"{standing.rank}{mark} [{name}](submissions/{folder}){warning}")
    tables = table.tables()
    return (
        f"{markdown_table(tables['models'], ranked)}\n\n{markdown_table(tables['specificity_gaps'], names)}"
    )


def _figure(table: ModelTable, about: dict[str, Metadata]) -> str:
    """Drawn from a template, as matplotlib's bytes change with its version and the machine's fonts."""
    folders = list(table.models)[:FIGURE_ROWS]
    return render(
        __package__,
        "figure.svg",
        names=[about[folder].name for folder in folders],
        panels=[_panel(column, folders) for column in forest_columns(table)],
        synthetic=table.first.synthetic,
    )


def _panel(column: ForestColumn, folders: list[str]) -> dict[str, object]:
    intervals, reference = column.intervals[: len(folders)], column.reference
    limits = [(i.low, i.value, i.high) for i in intervals]
    # In tenths, and rounded as printed, so that no last digit can move a mark.
    tenths = [[round(number, 3) * 10 for number in limit if number is not None] for limit in limits]
    every = [reference * 10, *(number for row in tenths for number in row)]
    first = math.floor(min(every))
    last = max(math.ceil(max(every)), first + 1)

    def x(tenth: float) -> str:
        return f"{(tenth - first) / (last - first) * PANEL_WIDTH:.1f}"

    return {
        "title": column.title,
        "axis": column.axis,
        "hollow": [folder in column.hollow for folder in folders],
        "reference": x(reference * 10),
        "ticks": [(x(tick), f"{tick / 10:.1f}") for tick in range(first, last + 1, 1 + (last - first) // 5)],
        "marks": [list(map(x, row)) for row in tenths],
    }
