"""What lies behind one model's gap: the diagnoses, and the way in which contrast is measured."""

from ddicoco_bench.reporting.answers import sentences
from ddicoco_bench.reporting.wording import amount, diagnosis_text, value_text
from ddicoco_bench.scoring.metrics import SENSITIVITY, Metric
from ddicoco_bench.scoring.plan import equal_mix_key, shift_key
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.estimates import ALPHA
from ddicoco_bench.stats.values import Gap


def explanations(result: Grades, metric: Metric, key: str) -> list[str]:
    if not metric.words.is_primary:
        return []
    gaps = result.gaps_in(metric)
    settings = {"At equal diagnosis mix": (equal_mix_key(key), shift_key(key, "mix"))}
    settings |= {
        f"By {factor.name}": (other, shift_key(key, other))
        for other, factor in result.factors.items()
        if factor.restates == key
    }
    measured_otherwise = (
        _measured_otherwise(setting, metric, gaps[key], gaps[other], gaps[shift])
        for setting, (other, shift) in settings.items()
        if shift in gaps
    )
    is_missing_more = metric is SENSITIVITY and gaps[key].is_shown
    return sentences([_leading_diagnosis(result, key) if is_missing_more else "", *measured_otherwise])


def _leading_diagnosis(result: Grades, key: str) -> str:
    if not (leader := result.factors[key].leading_diagnosis):
        return ""
    ends = [result.groups[group] for group in result.factors[key].gap or ()]
    worse, better = sorted(ends, key=lambda group: group.sensitivity.value or 0)
    there = f"{amount(leader.missed)} among the {worse.malignant:,} cancers"
    elsewhere = f"{amount(leader.other_group_missed)} among {better.malignant:,}"
    return f"Most of the extra misses are {diagnosis_text(leader.name)} ({there}, against {elsewhere})."


def _measured_otherwise(setting: str, metric: Metric, plain: Gap, other: Gap, shift: Gap) -> str:
    """Only the shift's own test shows a change."""
    if shift.value is None or plain.value is None or plain.p is None:
        return ""
    now = f"{other} in {metric.name}" if metric.words.errors else str(other)
    if shift.is_shown and (plain.is_shown or other.is_shown):
        return f"{setting} the gap changes, from {value_text(plain)} to {now}."
    if plain.is_shown and not other.is_shown:
        if abs(shift.value) <= abs(plain.value) / 2:
            return f"{setting} the estimate is similar, but less certain."
        return f"{setting} it is {now}, a shift that may be chance."
    if other.is_shown and plain.p >= ALPHA:
        return f"{setting} it is {now}, but that test is exploratory."
    return ""
