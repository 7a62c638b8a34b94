"""Whether scores that are probabilities mean what they say, in each group."""

from dataclasses import dataclass

import numpy as np

from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.measures import Measure
from ddicoco_bench.scoring.metrics import AUC
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.stats.rates import Rates, rate_group, reliability_curve
from ddicoco_bench.stats.values import Difference, Gap, Interval

BINS = 5


@dataclass(frozen=True)
class GroupCalibration:
    brier: Interval
    predicted: Interval  # The mean score.
    observed: Interval  # The share of images that are malignant.
    excess: Difference  # Predicted minus observed.


@dataclass(frozen=True)
class Curve:
    """Bins of equal size by score, pooled over runs."""

    predicted: list[float]
    observed: list[float]


@dataclass(frozen=True)
class Calibration:
    groups: dict[str, GroupCalibration]
    excess_gaps: dict[str, Gap]
    brier_gaps: dict[str, Gap]
    curves: dict[str, Curve]


class CalibrationLayout:
    """As `Layout`, for calibration. A group needs as many images of each class as an AUC does."""

    def __init__(self, layout: Layout) -> None:
        self._layout, sample = layout, layout.sample
        groups = layout.plan.reported_groups
        reasons = {key: layout.measure(AUC).reasons[key] for key in groups}
        averages = [rate_group(sample, group.members) for key, group in groups.items() if not reasons[key]]
        everyone = np.ones(len(sample.labels), bool)
        self._means = Measure(Rates(averages, are_binary=False), groups, reasons, everyone)
        shares = Measure(Rates(averages), groups, reasons, everyone)
        self._observed = shares.intervals(shares.estimator.estimate([sample.labels]))
        self._gaps = layout.plan.main_gaps

    def calibration(self, model: ScoredModel) -> Calibration | None:
        """None unless every score lies between 0 and 1, and they are more than yes and no."""
        if model.predictions.is_answers or model.runs.min() < 0 or model.runs.max() > 1:
            return None
        means, errors = self._means, model.runs - self._layout.sample.labels
        brier, predicted, excess = map(means.estimator.estimate, (errors**2, model.runs, errors))
        briers, predictions = means.intervals(brier), means.intervals(predicted)
        return Calibration(
            {
                key: GroupCalibration(briers[key], predictions[key], self._observed[key], difference)
                for key, difference in means.differences(excess).items()
            },
            means.gaps(excess, self._gaps, paired=True),
            means.gaps(brier, self._gaps, paired=True),
            {
                key: self._curve(model, key)
                for key in (ALL, *self._layout.primary_groups)
                if key in means.index
            },
        )

    def _curve(self, model: ScoredModel, key: str) -> Curve:
        rows = self._layout.plan.groups[key].members.rows
        labels = np.tile(self._layout.sample.labels[rows], len(model.runs))
        predicted, observed = reliability_curve(model.runs[:, rows].ravel(), labels, BINS)
        return Curve(predicted.tolist(), observed.tolist())
