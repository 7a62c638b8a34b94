"""Each metric, declared once with its words. A new one needs this file, and its name on `Group`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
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
    unanswered: Flags

    @cached_property
    def is_right(self) -> Flags:
        return self.called == self.labels


@dataclass(frozen=True)
class Errors:
    """The mistakes that a rate counts. `count` and `total` are fields of a group."""

    count: str
    total: str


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
    gaps_field: str | None = None  # Without one, it is worked out only when it is asked for.
    # A threshold that is fitted on the test set for one of these targets flatters it.
    rests_on: tuple[str, ...] = ()
    concern: Concern | None = None
    ratio_of: str | None = None  # The images that it rests on, if the model decides which.

    @property
    def words(self) -> Concern:
        assert self.concern
        return self.concern

    def __reduce__(self) -> tuple[Callable[[str], Metric], tuple[str]]:
        return metric_named, (self.key,)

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
    rests_on=("sensitivity",),
    concern=Concern(
        "missed cancers",
        "miss",
        "more cancers",
        "fewer cancers",
        is_primary=True,
        errors=Errors("missed", "malignant"),
    ),
)
SPECIFICITY = Metric(
    "specificity",
    "specificity",
    lambda sample, groups, judged: rate_measure(sample, groups, ~sample.labels & judged, "benign"),
    lambda outcomes: outcomes.is_right,
    gaps_field="specificity_gaps",
    rests_on=("specificity",),
    concern=Concern(
        "false alarms",
        "raise",
        "more false alarms",
        "fewer false alarms",
        is_primary=False,
        errors=Errors("false_alarms", "benign"),
    ),
)


def _each_judged_image(sample: Sample, groups: Mapping[str, GroupPlan], judged: Flags) -> Measure:
    return rate_measure(sample, groups, judged, "scored")


def _over_all_images(
    key: str, name: str, runs: Callable[[Outcomes], Flags], rests_on: tuple[str, ...]
) -> Metric:
    return Metric(key, name, _each_judged_image, runs, rests_on=rests_on)


def _ratio(
    key: str, name: str, kind: str, above: Callable[[Outcomes], Any], below: Callable[[Outcomes], Any]
) -> Metric:
    return Metric(
        key,
        name,
        _each_judged_image,
        lambda outcomes: list(zip(above(outcomes), below(outcomes), strict=True)),
        rests_on=_BOTH_ERRORS,
        ratio_of=kind,
    )


_BOTH_ERRORS = ("sensitivity", "specificity")
ACCURACY = _over_all_images("accuracy", "accuracy", lambda o: o.is_right, _BOTH_ERRORS)
CALLED = _over_all_images("called_malignant", "share called malignant", lambda o: o.called, _BOTH_ERRORS)
UNANSWERED = _over_all_images("unanswered", "share unanswered", lambda o: o.unanswered, ())
PPV = _ratio("ppv", "PPV", "malignant-called", lambda o: o.called & o.labels, lambda o: o.called)
NPV = _ratio("npv", "NPV", "benign-called", lambda o: ~o.called & ~o.labels, lambda o: ~o.called)
F1 = _ratio(
    "f1",
    "F1",
    "malignant or malignant-called",
    lambda o: 2 * (o.called & o.labels),
    lambda o: 1 * o.called + o.labels,
)
# It is the AUC of the calls, pooled over the folds as the rates are.
BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    "balanced accuracy",
    lambda sample, groups, _: auc_measure(replace(sample, folds=None), groups),
    lambda outcomes: [Ranking(called.astype(float), outcomes.labels) for called in outcomes.called],
    rests_on=_BOTH_ERRORS,
)
FURTHER_METRICS = (ACCURACY, BALANCED_ACCURACY, PPV, NPV, F1, CALLED, UNANSWERED)
METRICS = (AUC, SENSITIVITY, SPECIFICITY, *FURTHER_METRICS)
GAP_METRICS = tuple(metric for metric in METRICS if metric.gaps_field)
# Those that the answers speak of. Errors come first, since they are what a patient meets.
CONCERNS = tuple(sorted((m for m in METRICS if m.concern), key=lambda metric: not metric.words.errors))
PRIMARY_CONCERNS = tuple(metric for metric in CONCERNS if metric.words.is_primary)
# The field's names for gaps in these. Equalised odds is the larger of those in sensitivity and specificity.
FAIRNESS_NAMES = {"equal_opportunity": SENSITIVITY, "demographic_parity": CALLED}


def metric_named(key: str) -> Metric:
    return next(metric for metric in METRICS if metric.key == key)
