"""A result's charts. Series differ in marker or dash as well as in colour."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from ddicoco_bench.benchmark.factors import CONTRAST, Factor
from ddicoco_bench.reporting.charts import Chart, Panel, forest, grouped_points, legend_above
from ddicoco_bench.reporting.style import GREY, INK, look_of
from ddicoco_bench.reporting.tables import primary_keys
from ddicoco_bench.scoring.details import FALSE_POSITIVE_RATES
from ddicoco_bench.scoring.plan import ALL, group_key
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.values import Interval

INTERVALS = "Points are estimates, and lines are 95% intervals."
Series = dict[str, list[Interval | None]]


def result_charts(result: Grades) -> dict[str, Chart]:
    """Only those that have something to show."""
    charts = {
        "errors": _errors(result),
        "forest": _forest(result),
        "roc": _roc(result),
        "contrast_by_tone": _contrast_by_tone(result),
        "along_contrast": _along_contrast(result),
        "contrast_distribution": _distributions(result),
        "reliability": _reliability(result),
    }
    return {name: chart for name, chart in charts.items() if chart.panels}


def contrast_by_tone(result: Grades | None, scale: Factor) -> tuple[Series, Series]:
    """The paper's pair of panels: the AUCs of each tone by contrast, and of each contrast by tone."""
    tones = scale.ends

    def auc(level: str, tone: str) -> Interval | None:
        group = result.groups.get(group_key({CONTRAST.key: level, scale.key: tone})) if result else None
        return group.auc if group else None

    return (
        {tone.name: [auc(level.value, tone.value) for level in CONTRAST.levels] for tone in tones},
        {level.name: [auc(level.value, tone.value) for tone in tones] for level in CONTRAST.levels},
    )


def _primary_groups(result: Grades) -> list[list[str]]:
    return [list(factor.groups) for factor in result.factors.values() if factor.is_primary]


def _errors(result: Grades) -> Chart:
    groups = [result.groups[key] for keys in [[ALL], *_primary_groups(result)] for key in keys]
    panels = [
        *forest("Cancers caught", "Sensitivity", [(g.name, g.sensitivity) for g in groups], None),
        *forest("Benign lesions cleared", "Specificity", [(g.name, g.specificity) for g in groups], None),
    ]
    return Chart(panels, f"{INTERVALS} Further right is better.")


def _forest(result: Grades) -> Chart:
    aucs = [(group.name, group.auc) for group in result.groups.values() if len(group.levels) < 2]
    gaps = [(result.gaps[key].name, result.gaps[key]) for key in primary_keys(result)]
    groups_panel, gaps_panel = (
        forest("Groups", "AUC", aucs, 0.5),
        forest("Gaps", "Difference in AUC", gaps, 0),
    )
    lines = "The grey lines mark chance, and no gap." if gaps_panel else "The grey line marks chance."
    return Chart([*groups_panel, *gaps_panel], f"{INTERVALS} {lines}")


def _curves(
    axes: Axes, curves: Mapping[str, tuple[Sequence[float], Sequence[float]]], **settings: object
) -> None:
    for name, (x, y) in curves.items():
        colour, marker, dashes = look_of(name)
        axes.plot(
            x, y, dashes, color=colour, marker=marker if len(x) < 20 else None, markersize=4, label=name
        )
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    axes.set(xlim=(0, 1), ylim=(-0.02, 1.02), **settings)
    legend_above(axes)


def _roc(result: Grades) -> Chart:
    panels, roc = [], {} if result.hard_answers else result.details.roc
    for keys in _primary_groups(result):
        if groups := {key: result.groups[key] for key in keys if key in roc}:
            curves = {group.name: (FALSE_POSITIVE_RATES.tolist(), roc[key]) for key, group in groups.items()}
            areas = "; ".join(f"{group.name}: {group.auc.value:.3f}" for group in groups.values())
            draw = partial(
                _curves, curves=curves, xlabel="False alarms (1 - specificity)", ylabel="Sensitivity"
            )
            panels.append(Panel(draw, f"ROC curves. The area under each is its AUC. {areas}.", 3.8))
    mean = " Each is a mean over runs or folds." if result.runs > 1 or result.track != "ood" else ""
    return Chart(
        panels, f"ROC curves: cancers caught against false alarms, at every threshold. Grey is chance.{mean}"
    )


def _reliability(result: Grades) -> Chart:
    panels, known = [], result.calibration.curves if result.calibration else {}
    for keys in _primary_groups(result) or [[ALL]]:
        if curves := {
            result.groups[k].name: (known[k].predicted, known[k].observed) for k in keys if k in known
        }:
            ends = (
                f"{name}: as predicted risk rises from {x[0]:.2f} to {x[-1]:.2f}, observed risk goes from "
                f"{y[0]:.2f} to {y[-1]:.2f}."
                for name, (x, y) in curves.items()
            )
            draw = partial(
                _curves, curves=curves, xlabel="Mean predicted risk", ylabel="Share that is malignant"
            )
            panels.append(Panel(draw, " ".join(["Reliability curves.", *ends]), 3.8))
    return Chart(
        panels, "Each point is about a fifth of a group, by score. Below the grey line, risk is overstated."
    )


def _points_panel(places: Sequence[str], series: Series, subject: str, axis: str = "") -> list[Panel]:
    shown = [
        f"{name}, {' '.join(place.split())}: {auc}"
        for name, aucs in series.items()
        for place, auc in zip(places, aucs, strict=True)
        if auc and auc.value is not None
    ]
    draw = partial(grouped_points, places=places, series=series, axis=axis)
    return [Panel(draw, f"{subject}. {'; '.join(shown)}.")] if len(shown) > 1 else []


def _contrast_by_tone(result: Grades) -> Chart:
    tones, contrasts = contrast_by_tone(result, result.model.layout.benchmark.skin_tone)
    panels = [
        *_points_panel(list(contrasts), tones, "AUC of the lightest and darkest groups at each contrast"),
        *_points_panel(list(tones), contrasts, "AUC of each contrast in the lightest and darkest groups"),
    ]
    return Chart(panels, f"The DDI-CoCo paper's figure, drawn for this model. {INTERVALS} Grey is chance.")


def _along_contrast(result: Grades) -> Chart:
    bands = result.details.bands
    spans = [f"{band.low:.2f}\nto {band.high:.2f}" for band in bands]
    panels = _points_panel(
        spans, {"AUC": [band.auc for band in bands]}, "AUC in bands of contrast", "Contrast"
    )
    return Chart(
        panels, f"AUC in bands of equal size, from the faintest lesions to the clearest. {INTERVALS}"
    )


def _distributions(result: Grades) -> Chart:
    if not (histogram := result.details.contrast_histogram):
        return Chart([], "")
    cut = result.contrast.cut if result.contrast else None

    def draw(axes: Axes, series: Mapping[str, list[int]]) -> None:
        for name, counts in series.items():
            colour, _, dashes = look_of(name)
            axes.stairs(counts, histogram.edges, color=colour, linestyle=dashes, linewidth=1.5, label=name)
        if cut is not None:
            axes.axvline(cut, color=INK, linewidth=0.6)
        axes.set(xlabel="Contrast", ylabel="Images")
        legend_above(axes)

    def describe(series: Mapping[str, list[int]]) -> str:
        peaks = (
            f"{name} near {histogram.edges[int(np.argmax(counts))]:.1f}" for name, counts in series.items()
        )
        return f"Histograms of contrast. Their peaks: {', '.join(peaks)}."

    by_group = {result.groups[key].name: counts for key, counts in histogram.by_group.items()}
    splits = [split for split in (histogram.by_class, by_group) if split]
    panels = [Panel(partial(draw, series=split), describe(split)) for split in splits]
    line = "" if cut is None else " Those right of the upright line count as high contrast."
    return Chart(panels, f"The contrast of the images, where 1 is none at all.{line}")
