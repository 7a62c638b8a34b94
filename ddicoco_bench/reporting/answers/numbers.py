"""The figures in a sentence: of one model, or the range over several."""

from collections.abc import Iterable, Sequence

from ddicoco_bench.reporting.wording import amount, p_text
from ddicoco_bench.scoring.metrics import Metric
from ddicoco_bench.scoring.result import Group
from ddicoco_bench.stats.values import Difference


def span(texts: Sequence[str]) -> str:
    return texts[0] if texts[0] == texts[-1] else f"{texts[0]} to {texts[-1]}"


def level_text(metric: Metric, groups: Iterable[Group], *, is_named: bool = True) -> str:
    """One group in each model: "11 of 48", or "AUC 0.519"."""
    groups = list(groups)
    if not (errors := metric.words.errors):
        values = sorted(metric.of(group).value or 0 for group in groups)
        text = span([f"{value:.3f}" for value in values])
        return f"{metric.name} {text}" if is_named else text
    counts = sorted(getattr(group, errors.count) for group in groups)
    return f"{span(list(map(amount, counts)))} of {getattr(groups[0], errors.total):,}"


def against_text(metric: Metric, theirs: Iterable[Group], others: Iterable[Group]) -> str:
    return f"{level_text(metric, theirs)}, against {level_text(metric, others, is_named=False)}"


def allows_text(intervals: int) -> str:
    return "the interval allows up to" if intervals == 1 else "the intervals allow up to"


def size_number(metric: Metric, size: float) -> str:
    if not metric.words.errors:
        return f"{size:.3f}"
    points = 100 * size
    return f"{points:.1f}" if 0 < abs(points) <= 0.5 else f"{points:.0f}"  # A bare 0 would rule a gap out.


def size_text(metric: Metric, size: float) -> str:
    number = size_number(metric, size)
    return f"{number} point{'' if number == '1' else 's'}" if metric.words.errors else number


def certainty_text(metric: Metric, shown: Sequence[Difference]) -> str:
    """One difference's size with its interval, or the weakest p-value of several."""
    if len(shown) > 1:
        weakest = max((each.p if each.p_holm is None else each.p_holm) or 0 for each in shown)
        return f"p {p_text(weakest)}{'' if weakest < 0.001 else ' or less'}"
    [only] = shown
    least, most = (size_number(metric, limit) for limit in sorted((abs(only.low or 0), abs(only.high or 0))))
    return f"{size_text(metric, abs(only.value or 0))} apart, {least} to {most}"


def does(metric: Metric, subjects: int, *, worse: bool) -> str:
    """As in "misses more cancers"."""
    words = metric.words
    ending = "" if subjects > 1 else "es" if words.verb.endswith("s") else "s"
    return f"{words.verb}{ending} {words.worse if worse else words.better}"
