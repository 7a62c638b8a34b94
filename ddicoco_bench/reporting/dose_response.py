"""The chart of an intervention: each edit's change against the contrast that it reached."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from ddicoco_bench.reporting.charts import Chart, Panel, legend_above, points_and_errors
from ddicoco_bench.reporting.style import GREY, INK
from ddicoco_bench.scoring.intervention import DARKEN, FADES, SHAM, Effects
from ddicoco_bench.stats.values import Gap

_AXES = {"auc_change": "Change in AUC", "sensitivity_change": "Change in sensitivity"}
_SERIES = (
    ("boost and fades", list(FADES), "o", INK),
    (DARKEN, [DARKEN], "s", GREY),
    (SHAM, [SHAM], "x", GREY),
)


def dose_response(result: Effects) -> Chart:
    panels = []
    for measure, axis in _AXES.items():
        changes = {name: getattr(edit, measure) for name, edit in result.edits.items()}
        if changes[SHAM].value is not None and result.contrast.value is not None:
            values = "; ".join(f"{name}: {change}" for name, change in changes.items())
            draw = partial(_draw, result=result, changes=changes, axis=axis)
            panels.append(Panel(draw, f"{axis} for each edit. {values}."))
    return Chart(
        panels, "The response to each edit, against the contrast that it reached, with 95% intervals."
    )


def _draw(axes: Axes, result: Effects, changes: Mapping[str, Gap], axis: str) -> None:
    reached = {name: edit.contrast.value for name, edit in result.edits.items()}
    unedited = (result.contrast.value, 0.0)
    line = sorted([unedited, *((reached[name], changes[name].value) for name in FADES)])
    axes.plot(*zip(*line, strict=True), "-", color=INK, linewidth=1)
    for label, names, marker, colour in _SERIES:
        values, errors = points_and_errors([changes[name] for name in names])
        contrasts = np.array([reached[name] for name in names])
        axes.errorbar(contrasts, values, errors, fmt=marker, color=colour, capsize=3, label=label)
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=0)
    axes.set(xlabel="Mean contrast reached", ylabel=axis)
    legend_above(axes)
