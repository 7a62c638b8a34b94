"""One model minus another, on the same images. Comparisons and ranks both rest on this."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ddicoco_bench.scoring.metrics import AUC, GAP_METRICS, SPECIFICITY, Metric
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Gaps, gap_fields
from ddicoco_bench.stats.intervals import paired_tests
from ddicoco_bench.stats.values import Difference, Gap


@dataclass(frozen=True)
class Paired(Gaps):
    """The differences in each gap and, under `changes`, in each metric and then each group."""

    changes: dict[str, dict[str, Difference]]
    also_in_json: ClassVar[tuple[str, ...]] = ("auc",)

    @classmethod
    def between(cls, a: ScoredModel, b: ScoredModel, /, *, every_gap: bool, **further_fields: Any) -> Self:
        """The two must share a layout."""
        layout = a.layout
        changes: dict[str, dict[str, Difference]] = {}
        gaps: dict[Metric, dict[str, Gap]] = {}
        for metric in GAP_METRICS:
            # What either model withholds cannot be compared.
            first, second = next(((m, m) for m in (a, b) if m.withholds(metric)), (a, b))
            measure, paired = first.measure(metric), first.estimates(metric).minus(second.estimates(metric))
            plans = layout.gap_plans(metric) if every_gap else layout.plan.main_gaps
            gaps[metric] = measure.gaps(paired, plans, paired=True)
            if metric is SPECIFICITY and a.threshold.is_fitted and b.threshold.is_fitted and measure.index:
                paired = a.specificity_at_target.minus(b.specificity_at_target)
            changes[metric.key] = measure.differences(paired)
        return cls(**gap_fields(gaps.__getitem__), changes=changes, **further_fields)

    def change_in(self, metric: Metric, group: str = ALL) -> Difference:
        return self.changes[metric.key][group]

    @property
    def auc(self) -> Difference:
        return self.change_in(AUC)


def overall_p(a: ScoredModel, b: ScoredModel) -> float:
    """`Paired.auc.p` alone."""
    paired = a.estimates(AUC).minus(b.estimates(AUC))
    return float(paired_tests(paired, np.eye(1, len(paired.values), a.measure(AUC).index[ALL])).p[0])
