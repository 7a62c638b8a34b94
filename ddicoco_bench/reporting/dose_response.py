"""The chart of an intervention: each edit's change against the contrast that it reached."""

from collections.abc import Mapping
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from ddicoco_bench.reporting.charts import Chart, Panel, legend_above, points_and_errors
from ddicoco_bench.reporting.style import GREY, INK
from ddicoco_bench.scoring.intervention import Effects
from ddicoco_bench.scoring.metrics import PRIMARY_CONCERNS
from ddicoco_bench.stats.values import Gap


def dose_response(result: Effects) -> Chart:
    panels = []
    for metric in PRIMARY_CONCERNS:
        axis = f"Change in {metric.name}"
        changes = {name: edit.change_in(metric) for name, edit in result.edits.items()}
        if all(change.value is not None for change in changes.values()) and result.contrast.value is not None:
            values = "; ".join(f"{name}: {change}" for name, change in changes.items())
            draw = partial(_draw, result=result, changes=changes, axis=axis)
            panels.append(Panel(draw, f"{axis} for each edit. {values}."))
    return Chart(
        panels, "The response to each edit, against the contrast that it reached, with 95% intervals."
    )


def _draw(axes: Axes, result: Effects, changes: Mapping[str, Gap], axis: str) -> None:
    reached = {name: edit.contrast.value or 0 for name, edit in result.edits.items()}
    controls = {name: edit.plan.control for name, edit in result.edits.items() if edit.plan.control}
    doses = {
        "lesion edited": (list(controls), INK, "o", "-"),
        "control": (list(controls.values()), GREY, "D", "--"),
    }
    for names, colour, _, dashes in doses.values():
        line = sorted(
            [(result.contrast.value, 0.0), *((reached[name], changes[name].value) for name in names)]
        )
        axes.plot(*zip(*line, strict=True), dashes, color=colour, linewidth=1)
    alone = (name for name in result.edits if name not in {*controls, *controls.values()})
    others = {name: ([name], GREY, marker, "") for name, marker in zip(alone, cycle("sx^v"))}
    for label, (names, colour, marker, _) in (doses | others).items():
        values, errors = points_and_errors([changes[name] for name in names])
        contrasts = np.array([reached[name] for name in names])
        axes.errorbar(
            contrasts, values, errors, fmt=marker, color=colour, capsize=3, markersize=4, label=label
        )
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=0)
    axes.set(xlabel="Mean contrast reached", ylabel=axis)
    legend_above(axes)
