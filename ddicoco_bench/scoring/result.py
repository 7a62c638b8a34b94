"""Every statistic of one model. Views render these values and compute none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ddicoco_bench.benchmark.table import ContrastMeasure
from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.file import Source
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.scoring import metrics
from ddicoco_bench.scoring.calibration import Calibration, CalibrationLayout
from ddicoco_bench.scoring.details import DetailLayout, Details
from ddicoco_bench.scoring.diagnoses import DiagnosisLayout, MissedDiagnosis
from ddicoco_bench.scoring.factors import FactorResult, factor_result
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.losses import Losses, find_losses
from ddicoco_bench.scoring.metrics import (
    AUC,
    FAIRNESS_NAMES,
    FURTHER_METRICS,
    GAP_METRICS,
    SENSITIVITY,
    SPECIFICITY,
    Metric,
)
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.scoring.thresholds import Threshold
from ddicoco_bench.stats.intervals import limits_of_lowest
from ddicoco_bench.stats.sample import Flags
from ddicoco_bench.stats.values import Difference, Gap, Interval, largest_size


def _when_asked(metric: Metric) -> Any:
    return property(lambda group: group.model.intervals(metric)[group.key])


@dataclass(frozen=True)
class Group:
    n: int
    malignant: int
    auc: Interval
    sensitivity: Interval
    specificity: Interval
    name: str
    levels: dict[str, str]  # By factor: none for all images, and two for a cell.
    benign: int  # Those that a threshold judges: all, but for a fold that holds no cancer.
    missed: float  # Cancers called benign, as the mean over runs.
    false_alarms: float
    key: str = field(repr=False)
    model: ScoredModel = field(repr=False, compare=False)

    accuracy: ClassVar[Interval] = _when_asked(metrics.ACCURACY)
    balanced_accuracy: ClassVar[Interval] = _when_asked(metrics.BALANCED_ACCURACY)
    ppv: ClassVar[Interval] = _when_asked(metrics.PPV)
    npv: ClassVar[Interval] = _when_asked(metrics.NPV)
    f1: ClassVar[Interval] = _when_asked(metrics.F1)
    called_malignant: ClassVar[Interval] = _when_asked(metrics.CALLED)
    unanswered: ClassVar[Interval] = _when_asked(metrics.UNANSWERED)
    also_in_json: ClassVar[tuple[str, ...]] = tuple(metric.key for metric in FURTHER_METRICS)


@dataclass(frozen=True)
class Gaps:
    """The gaps in each metric, under the same keys."""

    gaps: dict[str, Gap]  # In AUC.
    sensitivity_gaps: dict[str, Gap]
    specificity_gaps: dict[str, Gap]

    def gaps_in(self, metric: Metric) -> dict[str, Gap]:
        assert metric.gaps_field
        return getattr(self, metric.gaps_field)


def gap_fields(gaps_in: Callable[[Metric], dict[str, Gap]]) -> dict[str, Any]:
    return {str(metric.gaps_field): gaps_in(metric) for metric in GAP_METRICS}


@dataclass(frozen=True)
class WorstGroup:
    """The primary factors' group with the lowest AUC. The interval allows for having picked it."""

    group: str
    auc: Interval
    unscored: list[str]  # Groups that are too small to have an AUC, and may be worse.


class SharedLayout(Layout):
    """With all else that whole results share."""

    @classmethod
    def of(cls, models: Sequence[Predictions], options: ScoringOptions) -> Self:
        """The images that all the models score. If any was fine-tuned, all are scored fold by fold."""
        tuned = [model.benchmark for model in models if model.is_by_fold]
        others = [model.benchmark for model in models] if any(each.whole for each in tuned) else tuned
        if any(other is not tuned[0] and other.fingerprint != tuned[0].fingerprint for other in others):
            raise InputError(
                "These models were tested on different folds or splits, so they cannot be paired."
            )
        if not (scored := np.logical_and.reduce([model.scored for model in models])).any():
            raise InputError("The models score no image in common.")
        return cls(tuned[0] if tuned else models[0].benchmark, scored, options, by_fold=bool(tuned))

    @cached_property
    def details(self) -> DetailLayout:
        return DetailLayout(self)

    @cached_property
    def by_diagnosis(self) -> DiagnosisLayout:
        return DiagnosisLayout(self)

    @cached_property
    def calibration(self) -> CalibrationLayout:
        return CalibrationLayout(self)

    @cached_property
    def checksum(self) -> str:
        return (self.benchmark.whole or self.benchmark).checksum

    @cached_property
    def losses(self) -> Losses | None:
        return find_losses(self)


@dataclass(frozen=True)
class Grades(Gaps):
    benchmark: str
    synthetic: bool
    track: str
    runs: int
    splits: int | None  # On that track. Its counts are then summed over them.
    complete: bool
    missing: int
    losses: Losses | None
    unanswered_as: str | None
    hard_answers: bool
    contrast: ContrastMeasure | None
    contrast_methods: dict[str, int]  # Images measured by `points`, by `mask` and as `found`, where known.
    groups: dict[str, Group]
    factors: dict[str, FactorResult]
    worst_group: WorstGroup | None
    threshold: Threshold
    always_benign_accuracy: float
    covers_training_noise: bool
    equals_labels: bool
    sources: tuple[Source, ...]
    validation_sources: tuple[Source, ...]
    notes: tuple[str, ...]  # On what was given and not used.
    name: str = field(repr=False, compare=False)
    model: ScoredModel = field(repr=False, compare=False)
    layout: SharedLayout = field(repr=False, compare=False)
    # These are worked out when they are first asked for.
    also_in_json: ClassVar[tuple[str, ...]] = (
        "missed_diagnosis", "contrast_trend", "calibration", "details", "further_gaps", "fairness",
        "checksums",
    )  # fmt: skip

    @classmethod
    def of(
        cls,
        predictions: Predictions,
        options: ScoringOptions | None = None,
        layout: SharedLayout | None = None,
    ) -> Self:
        options = options or ScoringOptions()
        layout = layout or SharedLayout.of([predictions], options)
        model, benchmark = ScoredModel(predictions, layout, options), layout.benchmark
        return cls(
            **gap_fields(model.gaps),
            benchmark=benchmark.name,
            synthetic=benchmark.synthetic,
            track=predictions.track,
            runs=len(model.runs),
            splits=benchmark.table["fold"].nunique() if benchmark.whole else None,
            unanswered_as=predictions.unanswered,
            complete=bool(layout.scored.all()),
            missing=int(np.count_nonzero(~layout.scored)),
            losses=layout.losses,
            hard_answers=predictions.is_answers,
            contrast=benchmark.contrast,
            contrast_methods=layout.contrast_methods,
            groups=_groups(model),
            factors={grouping.factor.key: factor_result(model, grouping) for grouping in layout.groupings},
            worst_group=_worst_group(model),
            threshold=model.threshold,
            always_benign_accuracy=float(np.mean(~layout.sample.labels)),
            covers_training_noise=model.covers_training_noise,
            equals_labels=bool((model.runs == layout.sample.labels).all()),
            name=predictions.name,
            sources=predictions.sources,
            validation_sources=predictions.validation_sources,
            notes=predictions.notes,
            model=model,
            layout=layout,
        )

    def gaps_in(self, metric: Metric) -> dict[str, Gap]:
        return self.model.gaps(metric)

    @cached_property
    def missed_diagnosis(self) -> MissedDiagnosis | None:
        return self.layout.by_diagnosis.most_missed(self.model)

    @cached_property
    def contrast_trend(self) -> Difference | None:
        """The change in AUC from the lowest contrast to the highest."""
        return self.layout.details.trend(self.model)

    @cached_property
    def calibration(self) -> Calibration | None:
        return self.layout.calibration.calibration(self.model)

    @cached_property
    def details(self) -> Details:
        return self.layout.details.details(self.model, self.layout.by_diagnosis.diagnoses(self.model))

    @property
    def further_gaps(self) -> dict[str, dict[str, Gap]]:
        """By metric."""
        return {metric.key: self.gaps_in(metric) for metric in FURTHER_METRICS}

    @cached_property
    def fairness(self) -> dict[str, dict[str, Interval]]:
        """The field's measures by name, and then by gap."""
        keys = self.layout.plan.main_gaps
        named: dict[str, dict[str, Interval]] = {
            name: {key: self.gaps_in(metric)[key] for key in keys} for name, metric in FAIRNESS_NAMES.items()
        }
        odds = {key: largest_size([self.sensitivity_gaps[key], self.specificity_gaps[key]]) for key in keys}
        return named | {"equalised_odds": odds}

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {"predictions": self.model.predictions.checksum, "benchmark": self.layout.checksum}

    @property
    def primary_gaps(self) -> list[str]:
        return [key for key, gap in self.gaps.items() if gap.kind == "primary"]


def _groups(model: ScoredModel) -> dict[str, Group]:
    layout, labels = model.layout, model.layout.sample.labels
    intervals = {metric.key: model.intervals(metric) for metric in GAP_METRICS}
    benign: Flags = ~labels & layout.judged
    return {
        key: Group(
            **{metric: own[key] for metric, own in intervals.items()},
            n=len(group.members.rows),
            malignant=layout.measure(SENSITIVITY).images[key],
            key=key,
            model=model,
            name=group.name,
            levels=group.levels,
            benign=layout.measure(SPECIFICITY).images[key],
            missed=model.errors_among(group.members.among(labels).rows),
            false_alarms=model.errors_among(group.members.among(benign).rows),
        )
        for key, group in layout.plan.reported_groups.items()
    }


def _worst_group(model: ScoredModel) -> WorstGroup | None:
    keys, index, aucs = model.layout.primary_groups, model.measure(AUC).index, model.estimates(AUC)
    if not (scored := [key for key in keys if key in index]):
        return None
    worst = min(scored, key=lambda key: aucs.values[index[key]])
    low, high = limits_of_lowest(aucs, [index[key] for key in scored])
    auc = Interval(float(aucs.values[index[worst]]), low, high)
    return WorstGroup(worst, auc, unscored=[key for key in keys if key not in index])
