"""A chart is a row of narrow panels. A page fits them to its width; a file holds them side by side."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ddicoco_bench.reporting.style import GREY, figure_style, look_of
from ddicoco_bench.reporting.wording import provisional_text
from ddicoco_bench.stats.values import Interval

PANEL_WIDTH = 3.8  # Inches. On a phone, that shows text at nearly its own size.
PANELS_ACROSS = 3
LABEL_LENGTH = 24


@dataclass(frozen=True)
class Panel:
    draw: Callable[[Axes], object]
    description: str  # For a reader who cannot see it.
    height: float = 3.2


@dataclass(frozen=True)
class Chart:
    panels: Sequence[Panel]
    caption: str


@figure_style()
def draw(panels: Sequence[Panel]) -> Figure:
    across = min(len(panels), PANELS_ACROSS) if len(panels) != 4 else 2
    down = -(-len(panels) // across)
    figure = Figure(
        (PANEL_WIDTH * across, down * max(panel.height for panel in panels)), layout="constrained"
    )
    for number, panel in enumerate(panels, 1):
        panel.draw(figure.add_subplot(down, across, number))
    return figure


@figure_style()
def mark_provisional(figure: Figure, context: Mapping[str, object]) -> None:
    """A figure travels without its report, so it carries its own warning."""
    if warning := provisional_text(context):
        figure.suptitle(warning, fontweight="bold", fontsize=9)


def forest(
    title: str,
    axis: str,
    rows: Sequence[tuple[str, Interval]],
    reference: float | None,
    hollow: Sequence[str] = (),
) -> list[Panel]:
    """A panel of the rows that have a value, or no panel. `hollow` names those drawn as open points."""
    if not (known := [(name, interval) for name, interval in rows if interval.value is not None]):
        return []
    # Models' names often differ only at their end, so no name is cut short.
    labels = [textwrap.wrap(name, LABEL_LENGTH) for name, _ in known]

    def draw_rows(axes: Axes) -> None:
        value, errors = points_and_errors([interval for _, interval in known])
        for row, (name, _) in enumerate(known):
            colour, marker, _ = look_of(name)
            axes.hlines(row, value[row] - errors[0, row], value[row] + errors[1, row], colour)
            face = "white" if name in hollow else colour
            axes.plot(value[row], row, marker, color=colour, markerfacecolor=face, markersize=5)
        if reference is not None:
            axes.axvline(reference, color=GREY, linewidth=0.6, zorder=0)
        axes.set_yticks(range(len(known)), ["\n".join(lines) for lines in labels])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.set(ylim=(len(known) - 0.5, -0.5), xlabel=axis)
        axes.set_title(title, loc="right")

    row_height = 0.08 + 0.14 * max(map(len, labels))
    description = f"{title}. " + "; ".join(f"{name}: {interval}" for name, interval in known) + "."
    return [Panel(draw_rows, description, 0.9 + row_height * max(len(known), 2))]


def grouped_points(
    axes: Axes,
    places: Sequence[str],
    series: Mapping[str, Sequence[Interval | None]],
    axis: str = "",
    runs: Mapping[str, Sequence[Sequence[float]]] | None = None,
) -> None:
    """AUCs with their intervals, side by side at each place. Those without a value say so.

    `runs` has each run's own AUC, laid out as `series` is. They are drawn as small dots.
    """
    for index, (name, intervals) in enumerate(series.items()):
        colour, marker, _ = look_of(name)
        at = np.arange(len(places)) + 0.2 * (index - (len(series) - 1) / 2)
        value, errors = points_and_errors(intervals)
        axes.errorbar(at, value, errors, fmt=marker, color=colour, capsize=3, label=name)
        for x, own in zip(at, runs[name], strict=True) if runs else ():
            axes.plot(np.full(len(own), x + 0.07), own, ".", color=colour, markersize=3, alpha=0.7)
        for x in at[np.isnan(value)]:
            word = "missing" if intervals[round(x)] is None else "too few"
            place = {"ha": "center", "va": "center", "transform": axes.get_xaxis_transform()}
            axes.text(x, 0.5, word, color=GREY, rotation=90, backgroundcolor="white", **place)  # type: ignore[arg-type]
    axes.axhline(0.5, color=GREY, linewidth=0.6, zorder=0)
    axes.set_xticks(range(len(places)), places)
    axes.set(xlim=(-0.5, len(places) - 0.5), xlabel=axis, ylabel="AUC")
    if len(series) > 1:
        legend_above(axes)


def legend_above(axes: Axes) -> None:
    """Outside the axes, where no line can cross it."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2, columnspacing=1)


def points_and_errors(intervals: Sequence[Interval | None]) -> tuple[np.ndarray, np.ndarray]:
    value, low, high = np.array([(i.value, i.low, i.high) if i else (None,) * 3 for i in intervals], float).T
    return value, np.array([value - low, high - value]).clip(0)
