"""Each metric, declared once with its words. A new one needs this file, and its fields in `result.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ddicoco_bench.scoring.measures import Measure, auc_measure, rate_measure
from ddicoco_bench.scoring.plan import GroupPlan
from ddicoco_bench.stats.auc import Ranking
from ddicoco_bench.stats.sample import Flags, Sample
from ddicoco_bench.stats.values import Interval


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a model did with each image, run by run."""

    labels: Flags
    rankings: list[Ranking]
    called: Flags

    @cached_property
    def is_right(self) -> Flags:
        return self.called == self.labels


@dataclass(frozen=True)
class Errors:
    """The mistakes that a rate counts. `count` and `total` are fields of a group."""

    count: str
    total: str
    of_what: str


@dataclass(frozen=True)
class Concern:
    """How the answers speak of a metric."""

    topic: str
    verb: str
    worse: str
    better: str
    is_primary: bool
    errors: Errors | None = None


@dataclass(frozen=True, eq=False)
class Metric:
    key: str
    name: str
    # It is given the groups, and the images that a threshold can judge.
    lay_out: Callable[[Sample, Mapping[str, GroupPlan], Flags], Measure]
    runs: Callable[[Outcomes], Sequence[Any] | Flags]  # What its measure's estimator takes.
    gaps_field: str | None = None
    rests_on_misses: bool = False  # Then a threshold that is fitted on the same cancers flatters it.
    concern: Concern | None = None

    @property
    def words(self) -> Concern:
        assert self.concern
        return self.concern

    def of(self, group: object) -> Interval:
        return getattr(group, self.key)


AUC = Metric(
    "auc",
    "AUC",
    lambda sample, groups, _: auc_measure(sample, groups),
    lambda outcomes: outcomes.rankings,
    gaps_field="gaps",
    concern=Concern("AUC", "rank", "worse", "better", is_primary=True),
)
SENSITIVITY = Metric(
    "sensitivity",
    "sensitivity",
    lambda sample, groups, _: rate_measure(sample, groups, sample.labels, "malignant"),
    lambda outcomes: outcomes.is_right,
    gaps_field="sensitivity_gaps",
    rests_on_misses=True,
    concern=Concern(
        "missed cancers",
        "miss",
        "more cancers",
        "fewer cancers",
        is_primary=True,
        errors=Errors("missed", "malignant", "cancers"),
    ),
)
SPECIFICITY = Metric(
    "specificity",
    "specificity",
    lambda sample, groups, judged: rate_measure(sample, groups, ~sample.labels & judged, "benign"),
    lambda outcomes: outcomes.is_right,
    gaps_field="specificity_gaps",
    concern=Concern(
        "false alarms",
        "raise",
        "more false alarms",
        "fewer false alarms",
        is_primary=False,
        errors=Errors("false_alarms", "benign", "benign lesions"),
    ),
)
ACCURACY = Metric(
    "accuracy",
    "accuracy",
    lambda sample, groups, judged: rate_measure(sample, groups, judged, "scored"),
    lambda outcomes: outcomes.is_right,
    rests_on_misses=True,
)
METRICS = (AUC, SENSITIVITY, SPECIFICITY, ACCURACY)
GAP_METRICS = tuple(metric for metric in METRICS if metric.gaps_field)
# Those that the answers speak of. Errors come first, since they are what a patient meets.
CONCERNS = tuple(sorted((m for m in METRICS if m.concern), key=lambda metric: not metric.words.errors))
PRIMARY_CONCERNS = tuple(metric for metric in CONCERNS if metric.words.is_primary)
