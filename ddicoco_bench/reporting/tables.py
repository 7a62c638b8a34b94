"""A result as tables of text, for every view."""

from collections.abc import Iterable, Mapping

from ddicoco_bench.reporting.text_table import Cell, TextTable
from ddicoco_bench.reporting.wording import (
    amount,
    left_out_text,
    measure_text,
    p_text,
    rounded,
    sentence,
    thresholds_text,
)
from ddicoco_bench.scoring.metrics import (
    AUC,
    CONCERNS,
    FURTHER_METRICS,
    SENSITIVITY,
    SPECIFICITY,
    UNANSWERED,
    Metric,
)
from ddicoco_bench.scoring.plan import equal_mix_key
from ddicoco_bench.scoring.result import Grades, Group
from ddicoco_bench.stats.values import Difference, Gap

SUMMARY_ROWS = 10
_PRIMARY_NOTE = (
    "Holm: p adjusted over the two gaps. Detect.: the smallest true gap found four times in five. Images for "
    "0.05: about how many images like these would find a true gap of 0.05."
)
_FURTHER_NOTE = (
    "PPV and NPV are the positive and negative predictive values. They depend on how common cancer is in a "
    "group, as do accuracy, F1, the share called malignant and so demographic parity."
)
_FAIRNESS_NOTE = (
    "Equal opportunity is the gap in sensitivity, and demographic parity that in the share called malignant. "
    "Equalised odds is the larger of the gaps in sensitivity and specificity, without its sign."
)


def summary_table(result: Grades) -> TextTable:
    """All images, the primary groups and, if they are few, those of `--by`."""
    keys = [
        key
        for key, group in result.groups.items()
        if len(group.levels) < 2 and not any(result.factors[factor].restates for factor in group.levels)
    ]
    if len(keys) > SUMMARY_ROWS:
        keys = [key for key in keys if all(result.factors[f].is_primary for f in result.groups[key].levels)]
    rows = [
        [
            group.name,
            *(errors_cell(result, metric, group) for metric in (SENSITIVITY, SPECIFICITY)),
            group.auc,
        ]
        for group in map(result.groups.__getitem__, keys)
    ]
    note = f"{thresholds_text({result.name: result})} See --details."
    return TextTable("Group", ["Missed cancers", "False alarms", "AUC (95% interval)"], rows, note)


def errors_cell(result: Grades, metric: Metric, group: Group) -> Cell:
    errors = metric.words.errors
    assert errors
    if result.model.withholds(metric):
        return Cell("n/a")
    return Cell(f"{amount(getattr(group, errors.count))} of {getattr(group, errors.total):,}")


def result_tables(result: Grades) -> dict[str, TextTable]:
    own = {key: factor for key, factor in result.factors.items() if not factor.any_difference}
    groups = [group for group in result.groups.values() if set(group.levels) <= set(own)]
    primary = primary_keys(result)
    exploratory = [key for key, gap in result.gaps.items() if gap.factor in own and key not in primary]
    left_out = (left_out_text(result, factor) for factor in own.values() if factor.left_out)
    tables = {main_gaps_name(metric): _primary_table(result, metric) for metric in CONCERNS}
    tables["groups"] = _auc_table("Group", groups, " ".join([measure_text(result.contrast), *left_out]))
    tables["threshold"] = _rate_table(
        result, "At the threshold", groups, thresholds_text({result.name: result})
    )
    tables |= _further_tables(result, groups) | _calibration_tables(result)
    for metric in CONCERNS:
        tables[f"exploratory_{metric.gaps_field}"] = _exploratory_table(result, metric, exploratory)
    for number, key in enumerate((key for key in result.factors if key not in own), 1):
        tables |= {f"by_{number}_{name}": table for name, table in _factor_tables(result, key).items()}
    tables["diagnoses"] = _diagnosis_table(result)
    return {name: table for name, table in tables.items() if table.rows}


def main_gaps_name(metric: Metric) -> str:
    return "primary_gaps" if metric is AUC else str(metric.gaps_field)


def primary_keys(result: Grades) -> list[str]:
    """Each primary gap, followed by its version at equal diagnosis mix."""
    return [
        key for plain in result.primary_gaps for key in (plain, equal_mix_key(plain)) if key in result.gaps
    ]


def _primary_table(result: Grades, metric: Metric) -> TextTable:
    def images_needed(gap: Gap) -> str:
        if gap.kind != "primary" or gap.value is None:
            return ""
        return rounded(gap.images_needed) if gap.images_needed else "more runs"

    gaps, keys = result.gaps_in(metric), primary_keys(result)
    table = _gap_table(result, metric, keys, f"{'Primary' if metric.words.is_primary else 'Secondary'} gaps")
    pairs = [(gaps.get(equal_mix_key(key)), gaps[key]) for key in result.primary_gaps]
    kept = ", ".join(f"{mixed.n:,} of {plain.n:,}" for mixed, plain in pairs if mixed)
    note = f"{_PRIMARY_NOTE} Equal diagnoses keeps {kept} images." if kept else _PRIMARY_NOTE
    rows = [[*row, images_needed(gaps[key])] for row, key in zip(table.rows, keys, strict=True)]
    return TextTable(table.title, [*table.header, "Images for 0.05"], rows, note)


def _further_tables(result: Grades, groups: list[Group]) -> dict[str, TextTable]:
    metrics = [m for m in FURTHER_METRICS if m is not UNANSWERED or result.unanswered_as]
    rows = [[group.name, *(metric.of(group) for metric in metrics)] for group in groups]
    fairness = [
        [sentence(name.replace("_", " ")), *(by_gap[key] for key in result.primary_gaps)]
        for name, by_gap in result.fairness.items()
        if result.primary_gaps
    ]
    return {
        "further_metrics": TextTable(
            "At the threshold", [sentence(m.name) for m in metrics], rows, _FURTHER_NOTE
        ),
        "fairness": TextTable(
            "Measure", [result.gaps[key].name for key in result.primary_gaps], fairness, _FAIRNESS_NOTE
        ),
    }


def _calibration_tables(result: Grades) -> dict[str, TextTable]:
    if not (calibration := result.calibration):
        return {}
    rows = [
        [result.groups[key].name, group.predicted, group.observed, group.excess, group.brier]
        for key, group in calibration.groups.items()
    ]
    header = ["Predicted risk", "Observed risk", "Excess risk", "Brier score"]
    brier = (
        "The Brier score is the mean squared error of the risk: 0 is perfect. It also varies with prevalence."
    )
    excess = (
        "Exploratory. Excess risk is mean predicted minus observed. A model trained with class weights or at "
        "another prevalence is expected to be off overall: what matters is the gap between groups."
    )
    gaps = {gap.name: gap for gap in calibration.excess_gaps.values()}
    return {
        "calibration": TextTable("Calibration", header, rows, brier),
        "calibration_gaps": _difference_table("Calibration", "excess risk", gaps, excess),
    }


def _gap_table(result: Grades, metric: Metric, keys: Iterable[str], title: str, note: str = "") -> TextTable:
    gaps = result.gaps_in(metric)
    return _difference_table(title, metric.name, {gaps[key].name: gaps[key] for key in keys}, note)


def _difference_table(title: str, measure: str, named: Mapping[str, Difference], note: str) -> TextTable:
    is_adjusted = any(gap.p_holm is not None for gap in named.values())
    rows = [
        [
            name,
            gap,
            p_text(gap.p),
            *([p_text(gap.p_holm)] if is_adjusted else []),
            "" if gap.detectable is None else f"{gap.detectable:.3f}",
        ]
        for name, gap in named.items()
    ]
    return TextTable(
        title, [f"Gap in {measure}", "p", *(["Holm"] if is_adjusted else []), "Detect."], rows, note
    )


def _exploratory_table(result: Grades, metric: Metric, keys: list[str]) -> TextTable:
    gaps = result.gaps_in(metric)
    named: dict[str, Difference] = {gaps[key].name: gaps[key] for key in keys}
    notes = ["Not adjusted."]
    if any(gaps[key].kind == "shift" for key in keys):
        notes.append("A shift is the gap measured that way minus the primary gap.")
    if "interaction" in keys:
        lightest, darkest = result.model.layout.benchmark.skin_tone.ends
        notes.append(
            f"The interaction is the contrast gap in {darkest.value} minus that in {lightest.value}."
        )
    if metric is AUC and result.contrast_trend:
        named["Trend along contrast"] = result.contrast_trend
        notes.append("The trend is the fitted change from the lowest contrast to the highest.")
    return _difference_table("Exploratory gaps", metric.name, named, " ".join(notes))


def _auc_table(title: str, groups: list[Group], note: str) -> TextTable:
    rows = [[g.name, f"{g.n:,}", f"{g.malignant:,}", g.auc] for g in groups]
    return TextTable(title, ["Images", "Malignant", "AUC (95% interval)"], rows, note)


def _rate_table(result: Grades, title: str, groups: list[Group], note: str) -> TextTable:
    rates = [metric for metric in CONCERNS if metric.words.errors]
    rows = [[g.name, errors_cell(result, SENSITIVITY, g), *(rate.of(g) for rate in rates)] for g in groups]
    return TextTable(title, ["Missed", *(sentence(rate.name) for rate in rates)], rows, note)


def _factor_tables(result: Grades, key: str) -> dict[str, TextTable]:
    factor = result.factors[key]
    groups = [group for group in result.groups.values() if key in group.levels]
    banding = f" It is {factor.banding}." if factor.banding else ""
    title = f"By {factor.name}"
    tables = {
        "groups": _auc_table(title, groups, left_out_text(result, factor) + banding),
        "threshold": _rate_table(result, title, groups, ""),
    }
    for metric in CONCERNS:
        # A gap that cannot be measured has its reason in its group's table.
        keys = [
            name for name, gap in result.gaps_in(metric).items() if gap.factor == key and gap.p is not None
        ]
        p = factor.any_difference[metric.key]
        note = "Exploratory: each level minus the largest. Holm: p adjusted within this factor."
        note += "" if p is None else f" Any difference: p {p_text(p)}."
        tables[f"{metric.key}_gaps"] = _gap_table(result, metric, keys, title, note)
    return tables


def _diagnosis_table(result: Grades) -> TextTable:
    rows = [
        [row.name, "malignant" if row.malignant else "benign", f"{row.n:,}", row.correct, row.auc]
        for row in result.details.diagnoses
    ]
    note = "Diagnoses with at least 10 images. Each AUC is against all images of the other class."
    return TextTable("Diagnosis", ["Class", "Images", "Called right", "AUC"], rows, note)
