"""One measure, such as the AUC or the sensitivity, laid out over groups and the gaps between them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ddicoco_bench.scoring.plan import GapPlan, GroupPlan
from ddicoco_bench.stats.auc import AucGroup, Aucs, auc_group
from ddicoco_bench.stats.averages import Average
from ddicoco_bench.stats.estimates import Estimates
from ddicoco_bench.stats.intervals import (
    Tests,
    any_difference,
    gap_tests,
    growth_to_detect,
    limits,
    paired_tests,
)
from ddicoco_bench.stats.rates import Rates, Ratios, rate_group
from ddicoco_bench.stats.sample import Flags, Sample
from ddicoco_bench.stats.values import Difference, Gap, Interval, holm_adjusted

MIN_IMAGES = 10
SMALL_GAP = 0.05


class Measure[Estimator: (Aucs, Rates)]:
    """`estimator` holds the groups whose reason is None, in order. The others cannot be scored."""

    def __init__(
        self,
        estimator: Estimator,
        groups: Mapping[str, GroupPlan],
        reasons: Mapping[str, str | None],
        counted: Flags,
        kind: str = "",
    ) -> None:
        self.kind = kind  # Of the images that a ratio rests on.
        self.estimator: Estimator = estimator
        self.groups, self.reasons = groups, reasons
        self.index = {key: index for index, key in enumerate(key for key in reasons if not reasons[key])}
        self.images = {key: int(np.count_nonzero(counted[g.members.rows])) for key, g in groups.items()}
        self._counted = counted

    def intervals(self, estimates: Estimates) -> dict[str, Interval]:
        rows = np.transpose(limits(estimates)).tolist()
        return {
            key: Interval(reason=reason) if reason else Interval(*rows[self.index[key]])
            for key, reason in self._reasons_for(estimates).items()
        }

    def differences(self, paired: Estimates) -> dict[str, Difference]:
        """Tests that each group's estimate, such as one model minus another, is zero."""
        tests = dict(zip(self.index, _rows(paired_tests(paired, np.eye(len(self.index)))), strict=True))
        return {
            key: Difference(**{} if reason else tests[key], reason=reason, n=self.images[key])
            for key, reason in self._reasons_for(paired).items()
            if self.groups[key].is_reported
        }

    def gaps(
        self, estimates: Estimates, plans: Mapping[str, GapPlan], *, paired: bool = False
    ) -> dict[str, Gap]:
        """The gaps in one model's estimates or, if `paired`, in the differences between two models'."""
        reasons = self._reasons_for(estimates)
        gaps = {key: self._untested(plan, reasons) for key, plan in plans.items()}
        testable = [key for key in plans if not gaps[key].reason]
        # A shift compares two estimates of one gap on much the same images, so it is paired too.
        symmetric = [key for key in testable if paired or plans[key].kind == "shift"]
        others = [key for key in testable if not (paired or plans[key].kind == "shift")]
        for keys, test in ((symmetric, paired_tests), (others, gap_tests)):
            if not keys:
                continue
            sums = self._sums([plans[key] for key in keys])
            tests = test(estimates, sums)
            needed = len(self._counted) * growth_to_detect(estimates, sums, tests, SMALL_GAP)
            for row, (key, numbers) in enumerate(zip(keys, _rows(tests), strict=True)):
                is_stated = plans[key].kind == "primary" and math.isfinite(needed[row])
                images = math.ceil(needed[row]) if is_stated else None
                gaps[key] = replace(gaps[key], **numbers, images_needed=images)
        return _adjusted(gaps, plans)

    def as_ratios(self: Measure[Rates], kind: str) -> Measure[Rates]:
        return Measure[Rates](Ratios(self.estimator.groups), self.groups, self.reasons, self._counted, kind)

    def withheld(self, reason: str) -> Measure[Rates]:
        """The same groups, none of which can be scored."""
        return Measure(Rates([]), self.groups, dict.fromkeys(self.groups, reason), self._counted)

    def any_difference(self, estimates: Estimates, keys: Sequence[str]) -> float | None:
        """The p-value that those of the groups that can be scored are all equal."""
        among = [self.index[key] for key in keys if key in self.index]
        return any_difference(estimates, among) if len(among) > 1 else None

    def training_share(self, estimates: Estimates, plus: Sequence[str], minus: Sequence[str]) -> float:
        """How much of the variance of some groups minus others lies between the runs."""
        sums = self._sums([GapPlan("", "level", "", tuple(plus), tuple(minus))])
        return float(estimates.training_variance(sums)[0] / max(estimates.variance(sums)[0], 1e-300))

    def _reasons_for(self, estimates: Estimates) -> Mapping[str, str | None]:
        """A ratio rests on as many images as the model has put into it."""
        if isinstance(estimates.counted, float):
            return self.reasons
        images = {key: round(estimates.counted[at] * self.images[key]) for key, at in self.index.items()}
        return {key: reason or _too_few(images[key], self.kind) for key, reason in self.reasons.items()}

    def _untested(self, plan: GapPlan, by_group: Mapping[str, str | None]) -> Gap:
        reasons = (f"{self.groups[key].name}: {by_group[key]}" for key in plan.groups if by_group[key])
        # A shift's images are those of its plain gap, which `plus` and `minus` each end with.
        counted = (plan.plus[-1], plan.minus[-1]) if plan.kind == "shift" else plan.groups
        images = sum(self.images[key] for key in counted)
        return Gap(reason=next(reasons, None), n=images, name=plan.name, kind=plan.kind, factor=plan.factor)

    def _sums(self, plans: Sequence[GapPlan]) -> np.ndarray:
        sums = np.zeros((len(plans), len(self.index)))
        for row, plan in zip(sums, plans, strict=True):
            row[[self.index[key] for key in plan.plus]] = 1
            row[[self.index[key] for key in plan.minus]] = -1
        return sums


def auc_measure(sample: Sample, groups: Mapping[str, GroupPlan]) -> Measure[Aucs]:
    scorable: list[AucGroup] = []
    reasons: dict[str, str | None] = {}
    for key, group in groups.items():
        malignant = int(sample.labels[group.members.rows].sum())
        reasons[key] = _too_few(malignant, "malignant") or _too_few(
            len(group.members.rows) - malignant, "benign"
        )
        if reasons[key]:
            continue
        auc = auc_group(sample, group.members)
        sides = ((auc.positive.average, "malignant"), (auc.negative.average, "benign"))
        faults = (_unmeasurable(average, kind, " in folds with both classes") for average, kind in sides)
        reasons[key] = next(filter(None, faults), None)
        if not reasons[key]:
            scorable.append(auc)
    return Measure(Aucs(scorable), groups, reasons, np.ones(len(sample.labels), bool))


def rate_measure(
    sample: Sample, groups: Mapping[str, GroupPlan], counted: Flags, kind: str, *, are_binary: bool = True
) -> Measure[Rates]:
    """A rate over each group's `counted` images, which are called `kind` in a reason."""
    averages = {key: rate_group(sample, group.members.among(counted)) for key, group in groups.items()}
    reasons = {key: _unmeasurable(average, kind) for key, average in averages.items()}
    rates = Rates([averages[key] for key in groups if not reasons[key]], are_binary=are_binary)
    return Measure(rates, groups, reasons, counted)


def _too_few(images: int, kind: str, where: str = "") -> str | None:
    return f"fewer than {MIN_IMAGES} {kind} images{where}" if images < MIN_IMAGES else None


def _unmeasurable(average: Average, kind: str, where: str = "") -> str | None:
    if reason := _too_few(len(average.rows), kind, where):
        return reason
    if average.patient_count == 1:
        return f"all {kind} images are of one patient"
    return None if average.is_measurable else f"no two patients' {kind} images share a fold or diagnosis"


def _rows(tests: Tests) -> list[dict]:
    return [dict(zip(tests._fields, row, strict=True)) for row in np.transpose(tests).tolist()]


def _adjusted(gaps: dict[str, Gap], plans: Mapping[str, GapPlan]) -> dict[str, Gap]:
    families: dict[str, dict[str, Gap]] = {}
    for key, gap in gaps.items():
        if family := plans[key].family:
            families.setdefault(family, {})[key] = gap
    return gaps | {key: gap for family in families.values() for key, gap in holm_adjusted(family).items()}
