"""A result as tables of text, for every view."""

from collections.abc import Iterable, Mapping

from ddicoco_bench.reporting.text_table import TextTable, with_reasons
from ddicoco_bench.reporting.wording import (
    METRIC_NAMES,
    amount,
    left_out_text,
    measure_text,
    p_text,
    threshold_text,
)
from ddicoco_bench.scoring.model import METRICS, Metric
from ddicoco_bench.scoring.plan import equal_mix_key
from ddicoco_bench.scoring.result import Grades, Group
from ddicoco_bench.stats.values import Difference, Gap

_PRIMARY_NOTE = (
    "Detect.: the smallest true gap found four times in five. Holm: p adjusted over the two gaps of its "
    "table. The two primary families are the gaps in sensitivity and the gaps in AUC."
)


def result_tables(result: Grades, *, whole: bool = True) -> dict[str, TextTable]:
    """The tables in reading order. Those that are least often needed come only if `whole`."""
    own = {key: factor for key, factor in result.factors.items() if not factor.any_difference}
    groups = [group for group in result.groups.values() if set(group.levels) <= set(own)]
    primary = primary_keys(result)
    exploratory = [key for key, gap in result.gaps.items() if gap.factor in own and key not in primary]
    left_out = (left_out_text(result, factor) for factor in own.values() if factor.left_out)
    tables = {
        "sensitivity_gaps": _gap_table(result, "sensitivity", primary, "Primary: missed cancers"),
        "specificity_gaps": _gap_table(result, "specificity", primary, "Secondary: false alarms"),
        "primary_gaps": _gap_table(result, "auc", primary, "Primary: ranking", _primary_note(result)),
        "groups": _auc_table("Group", groups, " ".join([measure_text(result.contrast), *left_out])),
        "threshold": _rate_table("At the threshold", groups, threshold_text(result.threshold)),
        "exploratory_gaps": _exploratory_table(result, "auc", exploratory),
    }
    tables |= _calibration_tables(result, whole)
    for metric in ("sensitivity", "specificity") if whole else ():
        tables[f"exploratory_{metric}_gaps"] = _exploratory_table(result, metric, exploratory)
    for number, key in enumerate((key for key in result.factors if key not in own), 1):
        tables |= {f"by_{number}_{name}": table for name, table in _factor_tables(result, key, whole).items()}
    if whole:
        tables["sensitivity_gaps"] = _with_images_needed(tables["sensitivity_gaps"], result, "sensitivity")
        tables["primary_gaps"] = _with_images_needed(tables["primary_gaps"], result, "auc")
        tables["diagnoses"] = _diagnosis_table(result)
    return {name: table for name, table in tables.items() if table.rows}


def primary_keys(result: Grades) -> list[str]:
    """Each primary gap, followed by its version at equal diagnosis mix."""
    primary = [key for key, gap in result.gaps.items() if gap.kind == "primary"]
    return [key for plain in primary for key in (plain, equal_mix_key(plain)) if key in result.gaps]


def _primary_note(result: Grades) -> str:
    pairs = [(result.gaps.get(equal_mix_key(key)), result.gaps[key]) for key in primary_keys(result)]
    kept = ", ".join(f"{mixed.n:,} of {plain.n:,}" for mixed, plain in pairs if mixed)
    return _PRIMARY_NOTE + (f" Equal diagnoses keeps {kept} images." if kept else "")


def _with_images_needed(table: TextTable, result: Grades, metric: Metric) -> TextTable:
    def cell(gap: Gap) -> str:
        if gap.kind != "primary" or gap.value is None:
            return ""
        return f"{float(f'{gap.images_needed:.2g}'):,.0f}" if gap.images_needed else "more runs"

    gaps = (result.gaps_in(metric)[key] for key in primary_keys(result))
    rows = [[*row, cell(gap)] for row, gap in zip(table.rows, gaps, strict=True)]
    note = "Images for 0.05: about how many images like these would find a true gap of 0.05."
    explained = table.note if _PRIMARY_NOTE in table.note else f"{_PRIMARY_NOTE} {table.note}"
    return TextTable(table.title, [*table.header, "Images for 0.05"], rows, f"{explained} {note}")


def _calibration_tables(result: Grades, whole: bool) -> dict[str, TextTable]:
    if not (calibration := result.calibration):
        return {}
    excess = {gap.name: gap for gap in calibration.excess_gaps.values()}
    note = (
        "Exploratory. Excess risk is mean predicted minus observed. A model trained with class weights or at "
        "another prevalence is expected to be off overall: what matters is the gap between groups."
    )
    tables = {"calibration_gaps": difference_table("Calibration", "excess risk", excess, note)}
    if whole:
        groups = {result.groups[key].name: group for key, group in calibration.groups.items()}
        rows = [[name, *map(str, (g.predicted, g.observed, g.excess, g.brier))] for name, g in groups.items()]
        note = (
            "The Brier score is the mean squared error of the risk: 0 is perfect. It also varies with "
            "prevalence."
        )
        header = ["Predicted risk", "Observed risk", "Excess risk", "Brier score"]
        reasons = (group.brier for group in groups.values())
        tables["calibration"] = TextTable("Calibration", header, rows, with_reasons(note, reasons))
    return tables


def _gap_table(result: Grades, metric: Metric, keys: Iterable[str], title: str, note: str = "") -> TextTable:
    gaps = result.gaps_in(metric)
    return difference_table(title, METRIC_NAMES[metric], {gaps[key].name: gaps[key] for key in keys}, note)


def difference_table(title: str, measure: str, named: Mapping[str, Difference], note: str) -> TextTable:
    is_adjusted = any(gap.p_holm is not None for gap in named.values())
    rows = [
        [
            name,
            str(gap),
            p_text(gap.p),
            *([p_text(gap.p_holm)] if is_adjusted else []),
            "" if gap.detectable is None else f"{gap.detectable:.3f}",
        ]
        for name, gap in named.items()
    ]
    header = [f"Gap in {measure}", "p", *(["Holm"] if is_adjusted else []), "Detect."]
    return TextTable(title, header, rows, with_reasons(note, named.values()))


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
    if metric == "auc" and result.contrast_trend:
        named["Trend along contrast"] = result.contrast_trend
        notes.append("The trend is the fitted change from the lowest contrast to the highest.")
    return difference_table("Exploratory gaps", METRIC_NAMES[metric], named, " ".join(notes))


def _auc_table(title: str, groups: list[Group], note: str) -> TextTable:
    rows = [[g.name, f"{g.n:,}", f"{g.malignant:,}", g.auc.reason or str(g.auc)] for g in groups]
    return TextTable(title, ["Images", "Malignant", "AUC (95% interval)"], rows, note)


def _rate_table(title: str, groups: list[Group], note: str) -> TextTable:
    rows = [
        [g.name, f"{amount(g.missed)}/{g.malignant:,}", str(g.sensitivity), str(g.specificity)]
        for g in groups
    ]
    rates = [rate for group in groups for rate in (group.sensitivity, group.specificity)]
    return TextTable(title, ["Missed", "Sensitivity", "Specificity"], rows, with_reasons(note, rates))


def _factor_tables(result: Grades, key: str, whole: bool) -> dict[str, TextTable]:
    factor = result.factors[key]
    groups = [group for group in result.groups.values() if key in group.levels]
    banding = f" It is {factor.banding}." if factor.banding else ""
    title = f"By {factor.name}"
    tables = {
        "groups": _auc_table(title, groups, left_out_text(result, factor) + banding),
        "threshold": _rate_table(title, groups, ""),
    }
    for metric in METRICS:
        gaps = result.gaps_in(metric)
        # A gap that cannot be measured has its reason in its group's row.
        keys = [
            gap_key
            for gap_key, gap in gaps.items()
            if gap.factor == key and gap.p is not None and (whole or gap.kind != "equal_mix")
        ]
        p = factor.any_difference[metric]
        note = "Exploratory: each level minus the largest. Holm: p adjusted within this factor."
        note += "" if p is None else f" Any difference: p {p_text(p)}."
        tables[f"{metric}_gaps"] = _gap_table(result, metric, keys, title, note)
    return tables


def _diagnosis_table(result: Grades) -> TextTable:
    diagnoses = result.details.diagnoses
    rows = [
        [row.name, "malignant" if row.malignant else "benign", f"{row.n:,}", str(row.correct), str(row.auc)]
        for row in diagnoses
    ]
    note = "Diagnoses with at least 10 images. Each AUC is against all images of the other class."
    header = ["Class", "Images", "Called right", "AUC"]
    return TextTable(
        "Diagnosis",
        header,
        rows,
        with_reasons(note, [i for row in diagnoses for i in (row.correct, row.auc)]),
    )
