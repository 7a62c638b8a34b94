"""`leaderboard.md` and its figures: the same bytes on every machine."""

import math
from pathlib import Path

from ddicoco_bench.benchmark.table import DDICOCO, Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.leaderboard.ranking import Standing, rank, read_entries
from ddicoco_bench.predictions.tracks import TRACKS
from ddicoco_bench.reporting import paper
from ddicoco_bench.reporting.templating import render
from ddicoco_bench.reporting.wording import measure_text
from ddicoco_bench.scoring.values import Interval

BOARD_FILE = "leaderboard.md"
FIGURE_ROWS = 25
PANEL_WIDTH = 190


def build_board(root: Path, benchmark: Benchmark) -> dict[str, str]:
    """Each of the board's files, by its path from the root."""
    entries, faults = read_entries(root, benchmark)
    if faults:
        raise InputError("\n\n".join(faults.values()))
    tracks = {track: rank(entries, track) for track in TRACKS}
    files = {
        f"docs/leaderboard-{track}.svg": _figure(tracks[track], benchmark)
        for track in TRACKS
        if tracks[track]
    }
    page = render(
        __package__,
        "leaderboard.md",
        benchmark=benchmark,
        measure=measure_text(benchmark.contrast),
        tracks=tracks,
        cells=_cells,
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


def _cells(standing: Standing) -> list[str]:
    result, absent = standing.entry.result, Interval()
    worst = (
        f"{_stacked(result.worst_group.auc)}<br><sub>{result.groups[result.worst_group.group].name}</sub>"
        if result.worst_group
        else "n/a"
    )
    return [
        _stacked(result.groups["all"].auc),
        worst,
        *(
            _stacked(gaps.get(key, absent))
            for gaps in (result.sensitivity_gaps, result.specificity_gaps, result.gaps)
            for key in ("contrast", "skin_tone")
        ),
    ]


def _stacked(interval: Interval) -> str:
    value, _, limits = str(interval).partition(" ")
    return f"{value}<br><sub>{limits.replace(' ', '&nbsp;')}</sub>"


def _figure(standings: list[Standing], benchmark: Benchmark) -> str:
    """Drawn from a template, as matplotlib's bytes change with its version and the machine's fonts."""
    shown = standings[:FIGURE_ROWS]
    results = [standing.entry.result for standing in shown]
    panels = [
        _panel("AUC", [result.groups["all"].auc for result in results], 0.5),
        _panel(
            "Contrast gap: high - low", [result.gaps.get("contrast", Interval()) for result in results], 0
        ),
        _panel(
            "Skin-tone gap: V-VI - I-II", [result.gaps.get("skin_tone", Interval()) for result in results], 0
        ),
    ]
    return render(__package__, "figure.svg", standings=shown, panels=panels, synthetic=benchmark.synthetic)


def _panel(title: str, intervals: list[Interval], reference: float) -> dict[str, object]:
    limits = [(i.low, i.value, i.high) for i in intervals]
    # In tenths, and rounded as printed, so that no last digit can move a mark.
    tenths = [[round(number, 3) * 10 for number in limit if number is not None] for limit in limits]
    every = [reference * 10, *(number for row in tenths for number in row)]
    first = math.floor(min(every))
    last = max(math.ceil(max(every)), first + 1)

    def x(tenth: float) -> str:
        return f"{(tenth - first) / (last - first) * PANEL_WIDTH:.1f}"

    return {
        "title": title,
        "reference": x(reference * 10),
        "ticks": [(x(tick), f"{tick / 10:.1f}") for tick in range(first, last + 1, 1 + (last - first) // 7)],
        "marks": [list(map(x, row)) for row in tenths],
    }
