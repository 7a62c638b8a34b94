"""One model minus another, on the same images. Comparisons and ranks both rest on this."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ddicoco_bench.scoring.metrics import AUC, GAP_METRICS, SENSITIVITY, SPECIFICITY, Metric
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Gaps, gap_fields
from ddicoco_bench.stats.intervals import paired_tests
from ddicoco_bench.stats.values import Difference, Gap


class MetricPair:
    """The two models must share a layout."""

    def __init__(self, a: ScoredModel, b: ScoredModel, metric: Metric) -> None:
        # What either model withholds cannot be compared.
        self._a, self._b = next(((model, model) for model in (a, b) if model.withholds(metric)), (a, b))
        self._metric, self.measure = metric, self._a.measure(metric)
        self.estimates = self._a.estimates(metric).minus(self._b.estimates(metric))

    def changes(self) -> dict[str, Difference]:
        a, b, metric = self._a, self._b, self._metric
        is_rate = metric in (SENSITIVITY, SPECIFICITY) and bool(self.measure.index)
        if is_rate and all(model.fitted_for and not model.is_flattered(metric) for model in (a, b)):
            return self.measure.differences(a.estimates_at_target.minus(b.estimates_at_target))
        return self.measure.differences(self.estimates)

    def gaps(self, *, every_gap: bool = True) -> dict[str, Gap]:
        layout, metric = self._a.layout, self._metric
        gaps = self.measure.gaps(
            self.estimates, layout.gap_plans(metric) if every_gap else layout.plan.main_gaps, paired=True
        )
        for measure, plans in self._a.lone_parts(metric) if every_gap else ():
            first, second = (measure.estimator.estimate(metric.runs(m.outcomes)) for m in (self._a, self._b))
            gaps |= measure.gaps(first.minus(second), plans, paired=True)
        return layout.in_order(gaps)


@dataclass(frozen=True)
class Paired(Gaps):
    """The differences in each gap and, under `changes`, in each metric and then each group."""

    changes: dict[str, dict[str, Difference]]
    also_in_json: ClassVar[tuple[str, ...]] = ("auc",)

    @classmethod
    def between(cls, a: ScoredModel, b: ScoredModel, /, *, every_gap: bool, **further_fields: Any) -> Self:
        pairs = {metric: MetricPair(a, b, metric) for metric in GAP_METRICS}
        gaps = gap_fields(lambda metric: pairs[metric].gaps(every_gap=every_gap))
        return cls(
            **gaps, changes={metric.key: pair.changes() for metric, pair in pairs.items()}, **further_fields
        )

    def change_in(self, metric: Metric, group: str = ALL) -> Difference:
        return self.changes[metric.key][group]

    @property
    def auc(self) -> Difference:
        return self.change_in(AUC)


def overall_p(a: ScoredModel, b: ScoredModel) -> float:
    """`Paired.auc.p` alone."""
    paired = a.estimates(AUC).minus(b.estimates(AUC))
    return float(paired_tests(paired, np.eye(1, len(paired.values), a.measure(AUC).index[ALL])).p[0])
