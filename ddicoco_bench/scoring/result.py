"""Every statistic of one model. Views render these values and compute none."""

from dataclasses import dataclass, field

from ddicoco_bench.benchmark.table import ContrastMeasure
from ddicoco_bench.predictions.file import Source
from ddicoco_bench.scoring.calibration import Calibration
from ddicoco_bench.scoring.details import Details
from ddicoco_bench.scoring.factors import FactorResult
from ddicoco_bench.scoring.model import Metric, ScoredModel, Threshold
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
class WorstGroup:
    """The primary factors' group with the lowest AUC. The interval allows for having picked it."""

    group: str
    auc: Interval
    unscored: list[str]  # Groups that are too small to have an AUC, and may be worse.


@dataclass(frozen=True)
class Gaps:
    """The same gaps, under the same keys, in each of the three metrics."""

    gaps: dict[str, Gap]  # In AUC.
    sensitivity_gaps: dict[str, Gap]
    specificity_gaps: dict[str, Gap]

    def gaps_in(self, metric: Metric) -> dict[str, Gap]:
        return self.gaps if metric == "auc" else getattr(self, f"{metric}_gaps")


@dataclass(frozen=True)
class Grades(Gaps):
    benchmark: str
    synthetic: bool
    track: str
    runs: int
    complete: bool
    missing: int
    hard_answers: bool
    contrast: ContrastMeasure | None
    contrast_methods: dict[str, int]  # Images measured by `points`, by `mask` and as `found`, where known.
    groups: dict[str, Group]
    factors: dict[str, FactorResult]
    worst_group: WorstGroup | None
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
