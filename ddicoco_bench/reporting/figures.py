"""A result's figures. Series differ in marker or dash as well as in colour."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ddicoco_bench.benchmark.factors import CONTRAST, SKIN_TONE
from ddicoco_bench.reporting.style import BLUE, GREEN, GREY, INK, ORANGE, VERMILION, figure_style
from ddicoco_bench.scoring.details import FALSE_POSITIVE_RATES, Details, Histogram
from ddicoco_bench.scoring.plan import group_key
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.scoring.values import Interval

WIDTH = 9
SERIES = ((BLUE, "o", "-"), (ORANGE, "s", "--"), (GREEN, "^", ":"))


@figure_style()
def result_figures(result: Grades) -> dict[str, Figure]:
    """Those that the benchmark has the groups for."""
    details, figures = result.details, {"forest": _forest(result)}
    if details.roc:
        figures["roc"] = _roc(result, details)
    if CONTRAST.key in result.factors and SKIN_TONE.key in result.factors:
        figures["contrast_by_tone"] = Figure((WIDTH, 3.2), layout="constrained")
        contrast_by_tone(figures["contrast_by_tone"].subplots(1, 2, sharey=True), result)
    if details.bands:
        figures["along_contrast"] = _along_contrast(details)
    if details.contrast_histogram:
        figures["contrast_distribution"] = _distributions(result, details.contrast_histogram)
    for figure in figures.values():
        mark_provisional(figure, synthetic=result.synthetic, complete=result.complete)
    return figures


def mark_provisional(figure: Figure, *, synthetic: bool, complete: bool = True) -> None:
    """A figure travels without its report, so it carries its own warning."""
    if warnings := ["Synthetic benchmark, not DDI."] * synthetic + ["Incomplete predictions."] * (
        not complete
    ):
        figure.suptitle(" ".join(warnings), color=VERMILION, fontsize=9)


def grouped_points(
    axes: Axes, places: Sequence[str], series: Mapping[str, Sequence[Interval | None]]
) -> None:
    """AUCs with their intervals, side by side at each place. Those without a value say so."""
    for index, (name, intervals) in enumerate(series.items()):
        colour, marker, _ = SERIES[index]
        at = np.arange(len(places)) + 0.2 * (index - (len(series) - 1) / 2)
        value, errors = _points(intervals)
        axes.errorbar(at, value, errors, fmt=marker, color=colour, capsize=3, label=name)
        for x in at[np.isnan(value)]:
            word = "missing" if intervals[round(x)] is None else "too few"
            axes.text(
                x, 0.5, word, color=GREY, rotation=90, ha="center", transform=axes.get_xaxis_transform()
            )
    axes.axhline(0.5, color=GREY, linewidth=0.6)
    axes.set_xticks(range(len(places)), places)
    axes.set(xlim=(-0.5, len(places) - 0.5), ylabel="AUC")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=len(series))


def contrast_by_tone(panels: Sequence[Axes], result: Grades | None) -> None:
    """The paper's pair of panels: the tones within each contrast, and the contrasts within each tone."""
    tones = (SKIN_TONE.levels[0], SKIN_TONE.levels[-1])

    def auc(level: str, tone: str) -> Interval | None:
        group = result.groups.get(group_key({CONTRAST.key: level, SKIN_TONE.key: tone})) if result else None
        return group.auc if group else None

    levels, names = [level.name for level in CONTRAST.levels], [tone.name for tone in tones]
    by_tone = [[auc(level.value, tone.value) for level in CONTRAST.levels] for tone in tones]
    grouped_points(panels[0], levels, dict(zip(names, by_tone, strict=True)))
    grouped_points(panels[1], names, dict(zip(levels, zip(*by_tone, strict=True), strict=True)))


def _points(intervals: Sequence[Interval | None]) -> tuple[np.ndarray, np.ndarray]:
    value, low, high = np.array([(i.value, i.low, i.high) if i else (None,) * 3 for i in intervals], float).T
    return value, np.array([value - low, high - value]).clip(0)


def _forest(result: Grades) -> Figure:
    figure = Figure((WIDTH, 1 + 0.25 * max(len(result.groups), 4)), layout="constrained")
    panels = figure.subplots(1, 1 + bool(result.gaps), squeeze=False)[0]
    groups = {f"{g.name} ({g.malignant}/{g.n})": g.auc for g in result.groups.values()}
    _rows(panels[0], groups, [key == "all" for key in result.groups], 0.5)
    panels[0].set(title="Groups (malignant/images)", xlabel="AUC")
    if result.gaps:
        gaps = {gap.name: gap for gap in result.gaps.values()}
        _rows(panels[1], gaps, [gap.kind == "primary" for gap in gaps.values()], 0)
        panels[1].set(title="Gaps (primary in bold)", xlabel="Difference in AUC")
    return figure


def _rows(axes: Axes, intervals: Mapping[str, Interval], stressed: list[bool], reference: float) -> None:
    value, errors = _points(list(intervals.values()))
    axes.set_yticks(range(len(intervals)), list(intervals))
    for row, label in enumerate(axes.get_yticklabels()):
        colour, marker = (INK, "D") if stressed[row] else (BLUE, "o")
        axes.errorbar(value[row], row, xerr=errors[:, [row]], fmt=marker, color=colour, markersize=4)
        label.set_fontweight("bold" if stressed[row] else "normal")
        if np.isnan(value[row]):
            axes.text(
                0.5,
                row,
                "too few images",
                color=GREY,
                va="center",
                ha="center",
                transform=axes.get_yaxis_transform(),
            )
    axes.axvline(reference, color=GREY, linewidth=0.6)
    axes.set_ylim(len(intervals) - 0.5, -0.5)


def _roc(result: Grades, details: Details) -> Figure:
    factors = [factor for factor in result.factors.values() if details.roc.keys() & factor.groups]
    figure = Figure((WIDTH, 4), layout="constrained")
    for axes, factor in zip(figure.subplots(1, len(factors), squeeze=False)[0], factors, strict=True):
        for key, (colour, _, dashes) in zip(
            [k for k in details.roc if k in factor.groups], SERIES, strict=False
        ):
            label = f"{result.groups[key].name}: {result.groups[key].auc.value:.3f}"
            axes.plot(FALSE_POSITIVE_RATES, details.roc[key], dashes, color=colour, label=label)
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity", aspect=1, xlim=(0, 1), ylim=(0, 1.01))
        axes.legend(loc="lower right")
    return figure


def _along_contrast(details: Details) -> Figure:
    figure = Figure((WIDTH, 3), layout="constrained")
    axes = figure.subplots()
    spans = [f"{band.low:.2f} to {band.high:.2f}" for band in details.bands]
    grouped_points(axes, spans, {"AUC": [band.auc for band in details.bands]})
    axes.legend().remove()
    axes.set_xlabel("Contrast")
    return figure


def _distributions(result: Grades, histogram: Histogram) -> Figure:
    figure = Figure((WIDTH, 3), layout="constrained")
    by_group = {result.groups[key].name: counts for key, counts in histogram.by_group.items()}
    splits = [split for split in (histogram.by_class, by_group) if split]
    for axes, series in zip(figure.subplots(1, len(splits), squeeze=False)[0], splits, strict=True):
        for (name, counts), (colour, _, dashes) in zip(series.items(), SERIES, strict=False):
            axes.stairs(counts, histogram.edges, color=colour, linestyle=dashes, linewidth=1.5, label=name)
        if result.contrast and result.contrast.cut is not None:
            axes.axvline(result.contrast.cut, color=INK, linewidth=0.8, label="Cut")
        axes.set(xlabel="Contrast", ylabel="Images")
        axes.legend()
    return figure
