"""Who is harmed: the answer for a primary factor, for one model or for several."""

from collections.abc import Mapping, Sequence

from ddicoco_bench.benchmark.factors import CONTRAST, Factor
from ddicoco_bench.reporting.answers import NO_ANSWER, NOT_SHOWN, Answer, Caveat, Gravity, sentences, undone
from ddicoco_bench.reporting.answers.explanations import explanations
from ddicoco_bench.reporting.answers.numbers import against_text, allows_text, certainty_text, does, size_text
from ddicoco_bench.reporting.wording import either, names_text, subject_text
from ddicoco_bench.scoring.metrics import CONCERNS, PRIMARY_CONCERNS, SENSITIVITY, Metric
from ddicoco_bench.scoring.plan import group_key
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.estimates import ALPHA

CANNOT_TELL = "This test cannot tell."
UNEVEN_LOSS = "Its groups lost different shares of their images, which alone could make a gap or hide one."


def gap_answers(models: Mapping[str, Grades], caveats: Sequence[Caveat]) -> list[Answer]:
    benchmark = next(iter(models.values())).model.layout.benchmark
    return [_answer(models, factor, caveats) for factor in (benchmark.skin_tone, CONTRAST)]


def is_uneven(result: Grades, factor: str) -> bool:
    return result.losses is not None and factor in result.losses.uneven


def _answer(models: Mapping[str, Grades], factor: Factor, caveats: Sequence[Caveat]) -> Answer:
    first, at_risk = next(iter(models.values())), factor.levels[-1]
    question = f"{'Does it' if len(models) == 1 else 'Do they'} do worse on {at_risk.phrase}?"

    def answer(lead: str, evidence: Sequence[str] = (), *own_caveats: str) -> Answer:
        return Answer(question, lead, evidence, own_caveats, factor.meaning)

    sound = {name: result for name, result in models.items() if name not in undone(caveats, Gravity.VOID)}
    if factor.key in first.factors and is_uneven(first, factor.key):
        return answer(NO_ANSWER, (), UNEVEN_LOSS)
    if factor.key not in first.gaps:
        return answer(CANNOT_TELL, ["No images are marked as being in one of its two groups, or in either."])
    if not sound:
        return answer(NO_ANSWER, (), "See the caveat above.")
    gaps = FactorGaps(sound, len(models), factor.key, group_key({factor.key: at_risk.value}))
    lead, evidence = gaps.lead(), gaps.evidence()
    if not gaps.harms(gaps.at_risk) and sound.keys() <= undone(caveats, Gravity.NO_COMFORT):
        return answer(NO_ANSWER, evidence, "After the caveat above, finding no such gap means nothing.")
    return answer(lead, evidence)


class FactorGaps:
    """One primary factor's gaps in some of `total` models."""

    def __init__(self, models: Mapping[str, Grades], total: int, key: str, at_risk: str) -> None:
        self.models, self.total, self.key, self.at_risk = models, total, key, at_risk
        self.factor = next(iter(models.values())).factors[key]
        assert self.factor.gap
        self.ends = self.factor.gap
        [self.other] = (group for group in self.ends if group != at_risk)

    def harms(self, group: str) -> dict[Metric, list[str]]:
        """For each metric, the models that are shown to do worse in the group."""
        direction = -1 if group == self.ends[0] else 1
        found = {
            metric: [n for n, r in self.models.items() if r.gaps_in(metric)[self.key].direction == direction]
            for metric in CONCERNS
        }
        return {metric: names for metric, names in found.items() if names}

    def lead(self) -> str:
        harms, opposite = self.harms(self.at_risk), self.harms(self.other)
        harmful = [name for name in self.models if any(name in harms.get(m, ()) for m in PRIMARY_CONCERNS)]
        if harmful:
            return "Yes." if len(harmful) == self.total else f"Yes, for {names_text(harmful)}."
        if harms:
            return f"Only in {next(iter(harms)).words.topic}."
        if any(metric.words.is_primary for metric in opposite):
            return "These images show the opposite."
        is_tested = any(r.gaps_in(SENSITIVITY)[self.key].p is not None for r in self.models.values())
        return NOT_SHOWN if is_tested else CANNOT_TELL

    def evidence(self) -> list[str]:
        harms, opposite = self.harms(self.at_risk), self.harms(self.other)
        findings: list[str] = []
        for group, found in ((self.at_risk, harms), (self.other, opposite)):
            for metric in sorted(found, key=lambda metric: not metric.words.is_primary):
                names = found[metric]
                is_turn = bool(harms) and len(findings) == len(harms)
                who = (
                    f"However, {names_text(names, self.total)}"
                    if is_turn
                    else subject_text(names, self.total)
                )
                findings.append(f"{who} {self._harm(metric, names, group, is_first=not findings)}")
        unshown = sentences(map(self._unshown, CONCERNS))
        is_finding_first = harms or any(metric.words.is_primary for metric in opposite)
        return [*(findings + unshown if is_finding_first else unshown + findings), *self._untested()]

    def _where(self, group: str) -> str:
        return f"{self.factor.preposition} {self.factor.groups[group]}"

    def _harm(self, metric: Metric, names: list[str], worse: str, *, is_first: bool) -> str:
        [better] = (group for group in self.ends if group != worse)
        results = [self.models[name] for name in names]
        levels = against_text(metric, *([r.groups[group] for r in results] for group in (worse, better)))
        certainty = certainty_text(metric, [result.gaps_in(metric)[self.key] for result in results])
        levels += f" {self._where(better)}" if is_first else ""
        text = f"{does(metric, len(names), worse=True)} {self._where(worse)}: {levels} ({certainty})."
        return " ".join([text, *explanations(results[0], metric, self.key)]) if self.total == 1 else text

    def _unshown(self, metric: Metric) -> str:
        gaps = {name: result.gaps_in(metric)[self.key] for name, result in self.models.items()}
        if not (gaps := {name: gap for name, gap in gaps.items() if gap.p is not None and not gap.is_shown}):
            return ""
        whose = "" if len(gaps) == self.total else f" for {names_text(list(gaps), self.total)}"
        text = f"No gap in {metric.words.topic} is shown{whose}"
        if not metric.words.is_primary:
            return f"{text}." if self.total == 1 else ""
        if self.total == 1:
            [(result, gap)] = zip(self.models.values(), gaps.values(), strict=True)
            levels = against_text(metric, [result.groups[self.at_risk]], [result.groups[self.other]])
            adjusted = " once adjusted for two tests" if (gap.p or 0) < ALPHA else ""
            text += f"{adjusted} ({levels})"
        # A gap is the first group minus the second, so its lower limit is the first group's worst case.
        reaches = {
            self.ends[0]: max(-(gap.low or 0) for gap in gaps.values()),
            self.ends[1]: max(gap.high or 0 for gap in gaps.values()),
        }
        allowed = ", or ".join(
            f"{size_text(metric, reaches[group])} against {self.factor.groups[group]}"
            for group in (self.at_risk, self.other)
            if reaches[group] > 0
        )
        text += f", but {allows_text(len(gaps))} {allowed}."
        return " ".join([text, *explanations(result, metric, self.key)]) if self.total == 1 else text

    def _untested(self) -> list[str]:
        by_reason: dict[str | None, list[str]] = {}
        for metric in CONCERNS:
            gaps = [result.gaps_in(metric)[self.key] for result in self.models.values()]
            if all(gap.p is None for gap in gaps):
                by_reason.setdefault(gaps[0].reason, []).append(metric.words.topic)
        return [f"No gap in {either(topics)} can be measured ({why})." for why, topics in by_reason.items()]
