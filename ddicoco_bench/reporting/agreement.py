"""Agreement between two labellings, as text and as a figure."""

from collections.abc import Iterable
from pathlib import Path

from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.outputs import check_outputs
from ddicoco_bench.labelling.agreement import AgreementStatistics
from ddicoco_bench.reporting.serialising import Serialisable
from ddicoco_bench.reporting.tables import TextTable
from ddicoco_bench.reporting.terminal import table_text, wrap
from ddicoco_bench.reporting.wording import p_text


class Agreement(AgreementStatistics, Serialisable):
    """What `agreement` returns."""

    def __str__(self) -> str:
        return agreement_text(self)


def agreement_text(result: Agreement) -> str:
    measures = {
        "ICC (absolute agreement)": result.icc,
        "Bland-Altman bias, A - B": result.bias,
        "Lower limit of agreement": result.lower_limit,
        "Upper limit of agreement": result.upper_limit,
        "Kappa on the groups": result.kappa,
    }
    rows = [[name, interval.reason or str(interval)] for name, interval in measures.items()]
    same = "" if result.same_group is None else f"{result.same_group:.1%} of images are in the same group."
    test = (
        "is undefined, as the differences do not vary"
        if result.t is None
        else f"gives t {result.t:.2f}, p {p_text(result.p)}"
    )
    parts = [
        wrap(
            f"{count(result.n, 'image')} measured by both ({result.unpaired:,} by one only); "
            f"formula: {result.formula}."
        ),
        table_text(TextTable("Measure", ["Value (95% interval)"], rows, same)),
        wrap(
            f"The paper's paired t-test {test}. It asks only whether the means differ, "
            "so it cannot show agreement."
        ),
    ]
    return "\n\n".join(parts)


def write_agreement_figure(result: Agreement, path: Path, inputs: Iterable[object], *, force: bool) -> None:
    """The paper's two distributions, beside a Bland-Altman plot."""
    from matplotlib.figure import Figure

    from ddicoco_bench.reporting.style import (
        BLUE,
        FIGURE,
        INK,
        VERMILION,
        figure_bytes,
        figure_style,
        violins,
    )

    if (ending := path.suffix[1:].lower()) not in ("svg", "pdf", "png"):
        raise InputError(f"{path} must end in .svg, .pdf or .png.")
    check_outputs([(path, FIGURE)], inputs, force=force)
    with figure_style():
        figure = Figure((9, 3.4), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=[1, 2])
        violins(left, {"A": result.a, "B": result.b}, BLUE)
        left.set(title="Distributions", xlabel="Labelling", ylabel="Contrast")
        right.scatter((result.a + result.b) / 2, result.a - result.b, 10, BLUE, alpha=0.5, linewidths=0)
        right.axhline(result.bias.value, color=INK, linewidth=1, label="Bias")
        right.axhline(
            result.lower_limit.value, color=VERMILION, linestyle="--", label="95% limits of agreement"
        )
        right.axhline(result.upper_limit.value, color=VERMILION, linestyle="--")
        right.set(title="Bland-Altman", xlabel="Mean of A and B", ylabel="A - B")
        right.legend()
    write_file(path, figure_bytes(figure, ending))
