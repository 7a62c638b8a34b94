"""What the report holds for each kind of result. One template sets them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ddicoco_bench.benchmark.factors import CONTRAST
from ddicoco_bench.errors import count
from ddicoco_bench.reporting.agreement import Agreement, agreement_chart
from ddicoco_bench.reporting.answers import Answer
from ddicoco_bench.reporting.charts import Chart, forest
from ddicoco_bench.reporting.dose_response import dose_response
from ddicoco_bench.reporting.figures import INTERVALS, result_charts
from ddicoco_bench.reporting.intervention import EDITS_MEANING, Intervention
from ddicoco_bench.reporting.method import PAPER, limits_text, method_text, references
from ddicoco_bench.reporting.model_tables import forest_columns
from ddicoco_bench.reporting.results import Comparison, ModelTable, Result
from ddicoco_bench.scoring.metrics import CONCERNS
from ddicoco_bench.scoring.result import Grades

TERMS = (
    "Sensitivity is the share of cancers that a model catches. A gap is one group's figure minus another's, "
    'and it is "shown" when it is too large to put down to chance. Points are percentage points. "Equal '
    'diagnosis mix" compares the groups as if they held the same diseases.'
)
RATES = (
    "Specificity is the share of benign lesions that the model clears without a false alarm. A small p, "
    "under 0.05, says that chance alone would rarely give a gap this large."
)
WCAG = "WCAG contrast is a second way to measure contrast, by the web accessibility standard's formula."
WORST_GROUP = (
    "The worst group's interval differs from the one in its own row. It is for the lowest true AUC of all "
    "the groups, and the group that looks worst may only have been unlucky."
)
CALIBRATION = (
    "If the scores are probabilities, then a fifth of the lesions that score 0.2 should be cancers. A model "
    "that was trained with class weights, or where cancer is more or less common than here, is expected to "
    "be off overall. What matters is the difference between groups."
)
_PAIRED = "Models were compared on the same images, by DeLong's paired test for AUCs and its like for rates."


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[str]  # The names of its charts and tables. Those that the result lacks are passed over.
    answers: Sequence[Answer] = ()


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    terms: Sequence[str]
    sections: Sequence[Section]
    charts: dict[str, Chart]
    method: Sequence[str]
    limits: Sequence[str] = ()
    references: Sequence[str] = (PAPER,)


def result_page(result: Result) -> Page:
    names = list(result.tables())
    sections = [
        Section(
            "Missed cancers and false alarms",
            RATES,
            ["errors", "sensitivity_gaps", "specificity_gaps", "threshold"],
        ),
        Section(
            "Telling cancers from benign lesions",
            WORST_GROUP if result.worst_group else "",
            ["forest", "primary_gaps", "groups", "roc"],
        ),
        Section("Further metrics", "", ["further_metrics", "fairness"]),
        Section("Calibration", CALIBRATION, ["reliability", "calibration", "calibration_gaps"]),
        Section("More on contrast", "", ["contrast_by_tone", "along_contrast", "contrast_distribution"]),
        Section("By diagnosis", "", ["diagnoses"]),
        Section(
            "Exploratory gaps",
            "These are many tests, so a few will pass by chance. Take them as leads, not findings.",
            [name for name in names if name.startswith(("exploratory_", "by_"))],
        ),
    ]
    calibration = ["Calibration figures are means over images, whose variance was found as for the rates."]
    return _page(
        f"{result.name}: skin tone and contrast audit",
        {result.name: result},
        [TERMS, WCAG] if "wcag" in result.factors else [TERMS],
        sections,
        result_charts(result),
        calibration if result.calibration else [],
    )


def comparison_page(comparison: Comparison) -> Page:
    differences = [(name, comparison.groups[key]) for key, name in comparison.group_names.items()]
    panels = forest("Groups", "AUC, A minus B", differences, 0)
    for metric in CONCERNS:
        gaps = [(gap.name, gap) for gap in comparison.gaps_in(metric).values() if gap.kind == "primary"]
        panels += forest(f"Gaps in {metric.name}", "A minus B", gaps, 0)
    return _page(
        f"{comparison.a.name} (A) against {comparison.b.name} (B)",
        comparison.models,
        [TERMS, RATES],
        [Section("Differences", "", ["forest", *comparison.tables()])],
        {"forest": Chart(panels, f"{INTERVALS} The grey line marks no difference.")},
        [_PAIRED],
    )


def models_page(table: ModelTable) -> Page:
    panels = []
    for column in forest_columns(table):
        rows = list(zip(table.models, column.intervals, strict=True))
        panels += forest(column.title, column.axis, rows, column.reference, column.hollow)
    caption = f"{INTERVALS} The grey lines mark chance, and no gap."
    if not all(standing.ties_best for standing in table.standings.values()):
        caption += " In the first panel, an open point is an AUC that is shown to be below the highest."
    adjustments = (
        " Differences from the reference were Holm-adjusted over the models. Tests against the best model "
        "were Bonferroni-adjusted over all pairs of models, as the best was picked from the data."
    )
    return _page(
        f"{count(len(table.models), 'model')}: skin tone and contrast audit",
        table.models,
        [TERMS, RATES],
        [Section("The models", "", ["forest", *table.tables()])],
        {"forest": Chart(panels, caption)},
        [_PAIRED + adjustments] if table.differences else [],
    )


def intervention_page(result: Intervention) -> Page:
    """The edits, and then the unedited model's report."""
    page, chart = result_page(result.unedited), dose_response(result)
    method = (
        f"{EDITS_MEANING} Each change is paired over images and runs, at the unedited threshold, and the "
        "overall changes were Holm-adjusted over the edits."
    )
    return replace(
        page,
        title=f"{result.unedited.name}: its response to edits of contrast",
        sections=[
            Section(
                "What happens when the contrast is edited?", "", ["dose_response", *result.edit_tables()]
            ),
            Section("The model on the unedited images", "", [], result.unedited.answers),
            *page.sections,
        ],
        charts=page.charts | ({"dose_response": chart} if chart.panels else {}),
        method=[*page.method, method],
    )


def agreement_page(result: Agreement) -> Page:
    method = (
        "The ICC is for absolute agreement between two single measurements. The limits of agreement are "
        "Bland and Altman's, and kappa is Cohen's, on the high and low groups."
    )
    return Page(
        "Agreement between two contrast labellings",
        "",
        [CONTRAST.meaning, "Brackets hold a 95% interval: the range of true values that fits these images."],
        [Section("Agreement", "", ["bland_altman", *result.tables()])],
        {"bland_altman": agreement_chart(result)},
        [method],
    )


def _page(
    title: str,
    results: Mapping[str, Grades],
    terms: list[str],
    sections: list[Section],
    charts: dict[str, Chart],
    further_method: list[str],
) -> Page:
    models = [result.model for result in results.values()]
    layout = models[0].layout
    labels, name = layout.sample.labels, layout.benchmark.title
    subtitle = (
        f"Tested on {count(len(labels), 'skin image')} of {name}, of which {labels.sum():,} show a cancer."
    )
    drawn = {name: chart for name, chart in charts.items() if chart.panels}
    method = [*method_text(results), *further_method]
    return Page(title, subtitle, terms, sections, drawn, method, limits_text(models), references(layout))
