"""Every statistic of one model. Views render these values and compute none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from ddicoco_bench.benchmark.table import ContrastMeasure
from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.file import Source
from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.scoring.calibration import Calibration, CalibrationLayout
from ddicoco_bench.scoring.details import DetailLayout, Details
from ddicoco_bench.scoring.diagnoses import DiagnosisLayout, MissedDiagnosis
from ddicoco_bench.scoring.factors import FactorResult, factor_result
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.losses import Losses, find_losses
from ddicoco_bench.scoring.metrics import AUC, GAP_METRICS, METRICS, SENSITIVITY, SPECIFICITY, Metric
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.scoring.thresholds import Threshold
from ddicoco_bench.stats.intervals import limits_of_lowest
from ddicoco_bench.stats.sample import Flags
from ddicoco_bench.stats.values import Difference, Gap, Interval


@dataclass(frozen=True)
class Group:
    n: int
    malignant: int
    auc: Interval
    sensitivity: Interval
    specificity: Interval
    accuracy: Interval
    name: str
    levels: dict[str, str]  # By factor: none for all images, and two for a cell.
    benign: int  # Those that a threshold judges: all, but for a fold that holds no cancer.
    missed: float  # Cancers called benign, as the mean over runs.
    false_alarms: float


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
        if not (scored := np.logical_and.reduce([model.scored for model in models])).any():
            raise InputError("The models score no image in common.")
        tuned = [model.benchmark for model in models if model.track == "finetune"]
        if any(other is not tuned[0] and other.fingerprint != tuned[0].fingerprint for other in tuned):
            raise InputError("These models were fine-tuned on different folds, so they cannot be paired.")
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
    def losses(self) -> Losses | None:
        return find_losses(self)


@dataclass(frozen=True)
class Grades(Gaps):
    benchmark: str
    synthetic: bool
    track: str
    runs: int
    complete: bool
    missing: int
    losses: Losses | None
    hard_answers: bool
    contrast: ContrastMeasure | None
    contrast_methods: dict[str, int]  # Images measured by `points`, by `mask` and as `found`, where known.
    groups: dict[str, Group]
    factors: dict[str, FactorResult]
    worst_group: WorstGroup | None
    missed_diagnosis: MissedDiagnosis | None
    contrast_trend: Difference | None  # The change in AUC from the lowest contrast to the highest.
    threshold: Threshold
    always_benign_accuracy: float
    covers_training_noise: bool
    equals_labels: bool
    calibration: Calibration | None
    details: Details
    sources: tuple[Source, ...]
    notes: tuple[str, ...]  # On what was given and not used.
    name: str = field(repr=False, compare=False)
    model: ScoredModel = field(repr=False, compare=False)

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
            complete=bool(layout.scored.all()),
            missing=int(np.count_nonzero(~layout.scored)),
            losses=layout.losses,
            hard_answers=predictions.is_answers,
            contrast=benchmark.contrast,
            contrast_methods=layout.contrast_methods,
            groups=_groups(model),
            factors={grouping.factor.key: factor_result(model, grouping) for grouping in layout.groupings},
            worst_group=_worst_group(model),
            missed_diagnosis=layout.by_diagnosis.most_missed(model),
            contrast_trend=layout.details.trend(model),
            threshold=model.threshold,
            always_benign_accuracy=float(np.mean(~layout.sample.labels)),
            covers_training_noise=model.covers_training_noise,
            equals_labels=bool((model.runs == layout.sample.labels).all()),
            calibration=layout.calibration.calibration(model),
            name=predictions.name,
            details=layout.details.details(model, layout.by_diagnosis.diagnoses(model)),
            sources=predictions.sources,
            notes=predictions.notes,
            model=model,
        )

    @property
    def primary_gaps(self) -> list[str]:
        return [key for key, gap in self.gaps.items() if gap.kind == "primary"]


def _groups(model: ScoredModel) -> dict[str, Group]:
    layout, labels = model.layout, model.layout.sample.labels
    intervals = {metric.key: model.intervals(metric) for metric in METRICS}
    benign: Flags = ~labels & layout.judged
    return {
        key: Group(
            **{metric: own[key] for metric, own in intervals.items()},
            n=len(group.members.rows),
            malignant=layout.measure(SENSITIVITY).images[key],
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
