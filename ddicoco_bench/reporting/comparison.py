"""A comparison of two models in words and tables."""

from collections.abc import Mapping

from ddicoco_bench.errors import count
from ddicoco_bench.reporting.text_table import TextTable, with_reasons
from ddicoco_bench.reporting.verdict import ORDER
from ddicoco_bench.reporting.wording import (
    METRIC_NAMES,
    SYNTHETIC,
    adjective,
    either,
    found_text,
    p_text,
    sources_text,
    value_text,
)
from ddicoco_bench.scoring.comparison import Differences
from ddicoco_bench.scoring.model import Metric
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.stats.estimates import ALPHA
from ddicoco_bench.stats.values import Difference, Interval

_HEADER = ["A", "B", "A - B (95% interval)", "p"]


def comparison_verdict(comparison: Differences) -> list[str]:
    sentences = [SYNTHETIC] if comparison.synthetic else []
    overall, sides = comparison.groups[ALL], {"A": comparison.a, "B": comparison.b}
    if not comparison.complete:
        sentences.append(f"INCOMPLETE: only the {count(overall.n, 'image')} that both models score are used.")
    if comparison.same_scores:
        sentences.append("A and B are the same predictions, so they cannot differ.")
    if overall.value is None:
        sentences.append(f"The models cannot be compared: {overall.reason}.")
    elif overall.is_shown:
        sentences.append(f"{'A' if overall.value > 0 else 'B'} has the higher AUC: A - B is {overall}.")
    else:
        sentences.append(
            f"These images cannot tell the AUCs apart: A - B is {overall}. "
            f"A true difference under {overall.detectable:.2f} could well be missed."
        )
    primary = [key for key, gap in comparison.gaps.items() if gap.kind == "primary"]
    for metric in ORDER:
        gaps = comparison.gaps_in(metric)
        # False alarms are secondary, so they get a sentence only where the models differ.
        keys = [key for key in primary if metric != "specificity" or gaps[key].is_shown]
        sentences += [_gap_change(comparison, metric, key) for key in keys]
    sentences += filter(None, [found_text(comparison.a.model.layout.contrast_methods)])
    if comparison.a.track != comparison.b.track:
        sentences.append("One model was fine-tuned, so both are scored fold by fold.")
    if fixed := [name for name, side in sides.items() if not side.covers_training_noise]:
        sentences.append(
            f"With fewer than three runs of {either(fixed, 'and')}, training noise is not included: "
            "two runs of one recipe often differ by this test."
        )
    return sentences


def comparison_tables(comparison: Differences) -> dict[str, TextTable]:
    a, b = comparison.a, comparison.b
    rows = _rows(comparison.group_names, a.groups, b.groups, comparison.groups)
    tables = {"groups": TextTable("AUC", _HEADER, rows, with_reasons("", comparison.groups.values()))}
    for metric in ORDER:
        gaps = comparison.gaps_in(metric)
        names = {key: gap.name for key, gap in gaps.items() if metric == "auc" or gap.p_holm is not None}
        note = "These p-values are not adjusted; the verdict adjusts each pair of primary gaps."
        note = with_reasons(note if metric == "auc" else "", (gaps[key] for key in names))
        rows = _rows(names, a.gaps_in(metric), b.gaps_in(metric), gaps)
        tables[f"{metric}_gaps"] = TextTable(f"Gap in {METRIC_NAMES[metric]}", _HEADER, rows, note)
    return {name: table for name, table in tables.items() if table.rows}


def comparison_opening(comparison: Differences) -> list[str]:
    a, b = comparison.a, comparison.b
    sides = (
        f"{letter}: track {side.track}, {count(side.runs, 'run')}. {sources_text(side.sources, side.notes)}"
        for letter, side in (("A", a), ("B", b))
    )
    return [f"{comparison.benchmark}: A is {a.name}, and B is {b.name}", *sides]


def _rows(
    names: Mapping[str, str],
    a: Mapping[str, Interval],
    b: Mapping[str, Interval],
    changes: Mapping[str, Difference],
) -> list[list[str]]:
    return [
        [name, value_text(a[key]), value_text(b[key]), str(changes[key]), p_text(changes[key].p)]
        for key, name in names.items()
    ]


def _gap_change(comparison: Differences, metric: Metric, key: str) -> str:
    change = comparison.gaps_in(metric)[key]
    a, b = (side.gaps_in(metric)[key].value for side in (comparison.a, comparison.b))
    subject = f"{adjective(comparison.a.factors[key])} gap in {METRIC_NAMES[metric]}"
    if change.p is None or a is None or b is None:
        return f"The {subject} cannot be compared ({change.reason})."
    gaps = f"The {subject} is {a:+.3f} for A and {b:+.3f} for B"
    is_before_and_after = comparison.a.track != comparison.b.track
    if not change.is_shown:
        why = " once adjusted for two tests" if change.p < ALPHA else ""
        claim = " Fine-tuning is not shown to close it." if is_before_and_after else ""
        return f"{gaps}, which cannot be told apart{why}: A - B is {change}.{claim}"
    nearer_name, nearer = ("A", comparison.a) if abs(a) < abs(b) else ("B", comparison.b)
    if a * b < 0:
        outcome = "The two estimates have opposite signs."
    elif is_before_and_after:
        outcome = f"Fine-tuning {'narrows' if nearer.track == 'finetune' else 'widens'} it."
    else:
        outcome = f"{nearer_name}'s is nearer zero."
    return f"{gaps}, which differ: A - B is {change}. {outcome}"
