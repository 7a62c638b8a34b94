"""Whether one model closes a gap that another has."""

from collections.abc import Sequence
from dataclasses import dataclass

from ddicoco_bench.reporting.answers import NO_ANSWER, NOT_SHOWN, Answer, Caveat, Gravity, sentences, undone
from ddicoco_bench.reporting.answers.gaps import UNEVEN_LOSS, is_uneven
from ddicoco_bench.reporting.answers.numbers import certainty_text, size_text, span
from ddicoco_bench.reporting.wording import adjective, either, names_text
from ddicoco_bench.scoring.metrics import AUC, CONCERNS, PRIMARY_CONCERNS, Metric
from ddicoco_bench.scoring.pairing import Paired
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.estimates import ALPHA
from ddicoco_bench.stats.values import Difference

IMPROVEMENTS = ("closed", "narrower")


@dataclass(frozen=True)
class Pair:
    """A model and its reference. `sign` times each of `paired`'s values is the model minus the reference."""

    name: str
    result: Grades
    reference_name: str
    reference: Grades
    paired: Paired
    sign: int = 1

    def turned_round(self) -> Pair:
        return Pair(self.reference_name, self.reference, self.name, self.result, self.paired, -self.sign)

    def change(self, metric: Metric, group: str = ALL) -> Difference:
        return self.paired.change_in(metric, group)

    def direction(self, metric: Metric, group: str = ALL) -> int:
        return self.sign * self.change(metric, group).direction

    def gaps(self, metric: Metric, key: str) -> tuple[float, float]:
        """The reference's, and the model's."""
        return self.reference.gaps_in(metric)[key].value or 0, self.result.gaps_in(metric)[key].value or 0


@dataclass(frozen=True)
class GapChange:
    """A change that is shown."""

    metric: Metric
    key: str
    reference_name: str
    outcome: str
    cost: str  # How the model got worse, if the gap narrowed.


def closing_answer(
    pairs: Sequence[Pair], caveats: Sequence[Caveat], question: str, *, either_way: bool = False
) -> list[Answer]:
    """None if there are no gaps. With `either_way`, each gap's reference is the model where it is wider."""
    first, void = pairs[0].reference, undone(caveats, Gravity.VOID)
    if not first.primary_gaps:
        return []
    keys = [key for key in first.primary_gaps if not is_uneven(first, key)]
    pairs = [pair for pair in pairs if not {pair.name, pair.reference_name} & void]
    if not (keys and pairs):
        return [Answer(question, NO_ANSWER, (), ["See the caveat above." if keys else UNEVEN_LOSS])]
    changes: dict[GapChange, list[Pair]] = {}
    for metric in CONCERNS:
        for key in keys:
            for pair in (pair for pair in pairs if pair.paired.gaps_in(metric)[key].is_shown):
                before, after = pair.gaps(metric, key)
                pair = pair.turned_round() if either_way and abs(after) > abs(before) else pair
                changes.setdefault(_classify(pair, metric, key), []).append(pair)
    ordered = sorted(changes, key=lambda change: not _is_gain(change))
    evidence = [_change_text(change, changes[change]) for change in ordered]
    evidence += sentences(_unchanged_text(pairs, key) for key in keys)
    return [Answer(question, _lead(ordered), evidence)]


def _is_gain(change: GapChange) -> bool:
    return change.outcome in IMPROVEMENTS and not change.cost


def _lead(changes: Sequence[GapChange]) -> str:
    if any(map(_is_gain, changes)):
        return "Yes." if all(map(_is_gain, changes)) else "In part."
    if any(change.cost for change in changes):
        return "Only by getting worse."
    return "No." if changes else NOT_SHOWN


def _classify(pair: Pair, metric: Metric, key: str) -> GapChange:
    before, after = pair.gaps(metric, key)
    had_gap, has_gap = ((each.gaps_in(metric)[key].p or 0) < ALPHA for each in (pair.reference, pair.result))
    has_turned = before * after < 0
    if had_gap and not has_gap and (has_turned or abs(after) <= abs(before) / 2):
        outcome = "closed"
    elif has_turned:
        outcome = "reversed" if had_gap else "wider" if has_gap else "different"
    else:
        outcome = "narrower" if abs(after) < abs(before) else "wider"
    cost = _cost(pair, metric, key) if outcome in IMPROVEMENTS else ""
    return GapChange(metric, key, pair.reference_name, outcome, cost)


def _cost(pair: Pair, metric: Metric, key: str) -> str:
    """A gap narrows as much when the favoured group loses as when the harmed one gains."""
    factor = pair.reference.factors[key]
    assert factor.gap
    harmed, favoured = factor.gap if pair.gaps(metric, key)[0] < 0 else factor.gap[::-1]
    gain, loss = (pair.sign * (pair.change(metric, group).value or 0) for group in (harmed, favoured))
    if pair.direction(metric, favoured) < 0 and gain < -loss / 2:
        return f"mostly by doing worse {factor.preposition} {factor.groups[favoured]}"
    return "in a model that is worse overall, by its AUC" if pair.direction(AUC) < 0 else ""


def _subject(result: Grades, metric: Metric, key: str) -> str:
    return f"{adjective(result.factors[key])} gap in {metric.words.topic}"


def _change_text(change: GapChange, pairs: Sequence[Pair]) -> str:
    metric, key = change.metric, change.key
    before = pairs[0].gaps(metric, key)[0]
    after = span([f"{value:+.3f}" for value in sorted(pair.gaps(metric, key)[1] for pair in pairs)])
    certainty = certainty_text(metric, [pair.paired.gaps_in(metric)[key] for pair in pairs])
    cost = f", but {change.cost}" if change.cost else ""
    subject, whose = _subject(pairs[0].reference, metric, key), names_text([pair.name for pair in pairs])
    figures = f"{after} in {metric.name}, against {before:+.3f} for {change.reference_name}"
    return f"The {subject} is {change.outcome} for {whose}{cost}: {figures} ({certainty})."


def _unchanged_text(pairs: Sequence[Pair], key: str) -> str:
    """How far the widest interval lets each primary gap move, and for which model."""
    factor, allowed = pairs[0].reference.factors[key], []
    for metric in PRIMARY_CONCERNS:
        changes = [(pair.name, pair.paired.gaps_in(metric)[key]) for pair in pairs]
        reaches = [
            (max(-(change.low or 0), change.high or 0), name)
            for name, change in changes
            if change.p is not None and not change.is_shown
        ]
        if reaches:
            size, name = max(reaches)
            whose = f" ({name})" if len(pairs) > 1 else ""
            allowed.append(f"{size_text(metric, size)} in {metric.words.topic}{whose}")
    if not allowed:
        return ""
    return f"For the {adjective(factor)} gap, the intervals allow an unshown change of {either(allowed)}."
