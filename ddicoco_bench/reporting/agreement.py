"""Agreement between two labellings, as text and as a figure."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ddicoco_bench.contrast.agreement import AgreementStatistics
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.outputs import check_outputs
from ddicoco_bench.reporting.answers import Answer
from ddicoco_bench.reporting.frames import keyed_frame
from ddicoco_bench.reporting.text_table import TextTable
from ddicoco_bench.reporting.views import Viewable
from ddicoco_bench.reporting.wording import p_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ddicoco_bench.reporting.charts import Chart

_MEASURES = {
    "icc": "ICC (absolute agreement)",
    "bias": "Bland-Altman bias, A - B",
    "lower_limit": "Lower limit of agreement",
    "upper_limit": "Upper limit of agreement",
    "kappa": "Kappa on the groups",
}


class Agreement(Viewable, AgreementStatistics):
    """What `agreement` returns."""

    @property
    def answers(self) -> list[Answer]:
        same = [] if self.same_group is None else [f"{self.same_group:.1%} of images are in the same group."]
        lead = f"The ICC, which is 1 for perfect agreement, is {self.icc}."
        return [Answer("How well do they agree?", lead, same)]

    def to_frame(self) -> pd.DataFrame:
        return keyed_frame("measure", {key: getattr(self, key) for key in _MEASURES})

    def opening(self) -> list[str]:
        sizes = f"{count(self.n, 'image')} measured by both ({self.unpaired:,} by one only)"
        return [f"{sizes}; formula: {self.formula}."]

    def tables(self) -> dict[str, TextTable]:
        return {"agreement": self.summary()}

    def summary(self) -> TextTable:
        rows = [[name, getattr(self, key)] for key, name in _MEASURES.items()]
        test = (
            "is undefined, as the differences do not vary"
            if self.t is None
            else f"gives t {self.t:.2f}, p {p_text(self.p)}"
        )
        note = (
            f"The paper's paired t-test {test}. It asks only whether the means differ, so it cannot show "
            "agreement."
        )
        return TextTable("Measure", ["Value (95% interval)"], rows, note)

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"agreement": self.to_frame()}

    def inputs(self) -> list[Path]:
        return list(self.files)

    def context(self) -> dict[str, object]:
        return {}


def agreement_chart(result: Agreement) -> Chart:
    """The paper's two distributions, beside a Bland-Altman plot."""
    from ddicoco_bench.reporting.charts import Chart, Panel, legend_above
    from ddicoco_bench.reporting.style import GREY, INK, violins

    def distributions(axes: Axes) -> None:
        violins(axes, {"A": result.a, "B": result.b}, GREY)
        axes.set(xlabel="Labelling", ylabel="Contrast")

    def differences(axes: Axes) -> None:
        axes.scatter((result.a + result.b) / 2, result.a - result.b, 10, GREY, alpha=0.6, linewidths=0)
        axes.axhline(result.bias.value or 0, color=INK, linewidth=1, label="Bland-Altman bias")
        for limit, label in ((result.lower_limit, "95% limits"), (result.upper_limit, None)):
            axes.axhline(limit.value or 0, color=INK, linewidth=1, linestyle="--", label=label)
        axes.set(xlabel="Mean of A and B", ylabel="A - B")
        legend_above(axes)

    limits = f"from {result.lower_limit.value:+.2f} to {result.upper_limit.value:+.2f}"
    panels = [
        Panel(
            distributions, f"The distributions of contrast in A and B. A minus B is {result.bias} on average."
        ),
        Panel(
            differences, f"Each image's difference against its mean. The limits of agreement run {limits}."
        ),
    ]
    return Chart(panels, "The two distributions with their quartiles, and Bland and Altman's plot.")


def write_agreement_figure(result: Agreement, path: Path, *, force: bool) -> None:
    from ddicoco_bench.reporting.charts import draw
    from ddicoco_bench.reporting.style import FIGURE, figure_bytes

    if (ending := path.suffix[1:].lower()) not in ("svg", "pdf", "png"):
        raise InputError(f"{path} must end in .svg, .pdf or .png.")
    check_outputs([(path, FIGURE)], result.inputs(), force=force)
    write_file(path, figure_bytes(draw(agreement_chart(result).panels), ending))
