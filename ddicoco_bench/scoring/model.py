"""One model's runs on a layout: its calls at the threshold, and its estimates in every group."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.measures import Measure
from ddicoco_bench.scoring.metrics import SPECIFICITY, Metric, Outcomes
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.scoring.thresholds import (
    TARGET_SENSITIVITY,
    TOO_FEW_TO_FIT,
    Threshold,
    choose_threshold,
    is_too_few_to_fit,
)
from ddicoco_bench.stats.auc import Ranking
from ddicoco_bench.stats.estimates import MIN_RUNS_FOR_TRAINING_NOISE, Estimates
from ddicoco_bench.stats.sample import Flags
from ddicoco_bench.stats.thresholds import RatesAtTarget, called_positive, threshold_setters
from ddicoco_bench.stats.values import Gap, Interval


class ScoredModel:
    def __init__(
        self, predictions: Predictions, layout: Layout, options: ScoringOptions, at: Threshold | None = None
    ) -> None:
        """`at` is another model's threshold, to be used in place of its own."""
        self.predictions, self.layout, self.options = predictions, layout, options
        self.runs = predictions.runs[:, predictions.scored.cumsum()[layout.rows] - 1]
        sample = layout.sample
        self.threshold = at or choose_threshold(predictions, self.runs, sample, options)
        self.outcomes = Outcomes(
            sample.labels,
            [Ranking(scores, sample.labels, sample.folds) for scores in self.runs],
            called_positive(sample, self.runs, self.threshold.by_run_and_fold),
        )
        # For each image, the share of runs that call it wrongly.
        self.errors = 1 - self.outcomes.is_right.mean(axis=0)
        self.covers_training_noise = len(self.runs) >= MIN_RUNS_FOR_TRAINING_NOISE
        self.is_fitted_on_too_few = self.threshold.is_fitted and is_too_few_to_fit(sample)
        self._estimates: dict[Metric, Estimates] = {}

    def withholds(self, metric: Metric) -> bool:
        return self.is_fitted_on_too_few and metric.rests_on_misses

    @property
    def withheld_rate(self) -> Interval | None:
        """What stands in place of a share of cancers that cannot be given."""
        return Interval(reason=TOO_FEW_TO_FIT) if self.is_fitted_on_too_few else None

    def measure(self, metric: Metric) -> Measure:
        measure = self.layout.measure(metric)
        return measure.withheld(TOO_FEW_TO_FIT) if self.withholds(metric) else measure

    def estimates(self, metric: Metric) -> Estimates:
        if metric not in self._estimates:
            self._estimates[metric] = self.measure(metric).estimator.estimate(metric.runs(self.outcomes))
        return self._estimates[metric]

    def intervals(self, metric: Metric) -> dict[str, Interval]:
        """A fold's threshold only just catches one cancer, and most new ones like it would be missed.

        Wilson's interval has room for one such cancer. With one in each fold, the limits must allow for them.
        """
        measure = self.measure(metric)
        seen = measure.intervals(self.estimates(metric))
        if not (
            metric.rests_on_misses and self.threshold.is_fitted and self.layout.sample.fold_numbers.any()
        ):
            return seen
        stricter = replace(self.outcomes, called=self.outcomes.called & ~self.setters)
        allowing = measure.intervals(measure.estimator.estimate(metric.runs(stricter)))
        return {key: interval.widened_to(allowing[key]) for key, interval in seen.items()}

    def gaps(self, metric: Metric) -> dict[str, Gap]:
        return self.measure(metric).gaps(self.estimates(metric), self.layout.gap_plans(metric))

    @cached_property
    def setters(self) -> Flags:
        return threshold_setters(self.layout.sample, self.runs, self.outcomes.called)

    @cached_property
    def specificity_at_target(self) -> Estimates:
        """With the noise of the fitted threshold, which two models do not share."""
        groups = self.layout.measure(SPECIFICITY).estimator.groups
        return RatesAtTarget(self.layout.sample, groups, TARGET_SENSITIVITY).estimate(self.runs)

    def errors_among(self, images: Flags | np.ndarray) -> float:
        """How many of the images are called wrongly, as the mean over runs."""
        return round(float(self.errors[images].sum()), 6)

    def missed_among(self, diagnoses: Collection[str]) -> tuple[float, int]:
        """How many cancers with these diagnoses are missed, and how many there are."""
        codes = [code for code, name in enumerate(self.layout.diagnosis_names) if name in diagnoses]
        cancers = np.isin(self.layout.diagnoses, codes) & self.layout.sample.labels
        return self.errors_among(cancers), int(cancers.sum())
