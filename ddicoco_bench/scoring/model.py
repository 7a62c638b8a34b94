"""One model's runs on a layout: its calls at the threshold, and its estimates in every group."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.measures import Measure
from ddicoco_bench.scoring.metrics import SENSITIVITY, SPECIFICITY, Metric, Outcomes
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.scoring.plan import GapPlan
from ddicoco_bench.scoring.thresholds import Target, Threshold, choose_threshold
from ddicoco_bench.stats.auc import Ranking
from ddicoco_bench.stats.estimates import MIN_RUNS_FOR_TRAINING_NOISE, Estimates
from ddicoco_bench.stats.sample import Flags
from ddicoco_bench.stats.thresholds import RatesAtTarget, threshold_setters
from ddicoco_bench.stats.values import Gap, Interval


class ScoredModel:
    def __init__(
        self, predictions: Predictions, layout: Layout, options: ScoringOptions, at: Threshold | None = None
    ) -> None:
        """`at` is another model's threshold, to be used in place of its own."""
        self.predictions, self.layout, self.options = predictions, layout, options
        places, sample = predictions.scored.cumsum()[layout.rows] - 1, layout.sample
        self.runs, unanswered = predictions.answered_runs()[:, places], np.isnan(predictions.runs)[:, places]
        self.threshold = at or choose_threshold(
            predictions, places, self.runs, sample, options.threshold, options.target
        )
        self.outcomes = Outcomes(
            sample.labels,
            [Ranking(scores, sample.labels, sample.folds) for scores in self.runs],
            np.where(unanswered, predictions.unanswered == "malignant", self.runs >= self.threshold.by_image),
            unanswered,
        )
        # For each image, the share of runs that call it wrongly.
        self.errors = 1 - self.outcomes.is_right.mean(axis=0)
        self.covers_training_noise = len(self.runs) >= MIN_RUNS_FOR_TRAINING_NOISE
        # What the threshold was fitted for, if that was on these very images.
        self.fitted_for: Target | None = self.threshold.target if self.threshold.is_fitted else None
        self.is_fitted_on_too_few = bool(self.fitted_for and self.fitted_for.has_too_few_in(sample))
        self._estimates: dict[Metric, Estimates] = {}
        self._intervals: dict[Metric, dict[str, Interval]] = {}
        self._gaps: dict[Metric, dict[str, Gap]] = {}

    def is_flattered(self, metric: Metric) -> bool:
        return self.fitted_for is not None and self.fitted_for.metric in metric.rests_on

    def withholds(self, metric: Metric) -> str | None:
        """The reason, if a threshold that is fitted on so few images leaves the metric no meaning."""
        if not (self.fitted_for and self.is_fitted_on_too_few and self.is_flattered(metric)):
            return None
        few = f"{self.fitted_for.too_few} {self.fitted_for.images} or fewer"
        return f"a threshold was fitted on {few}; give one with --threshold"

    def measure(self, metric: Metric) -> Measure:
        measure = self.layout.measure(metric)
        return measure.withheld(reason) if (reason := self.withholds(metric)) else measure

    def estimates(self, metric: Metric) -> Estimates:
        if metric not in self._estimates:
            self._estimates[metric] = self.measure(metric).estimator.estimate(metric.runs(self.outcomes))
        return self._estimates[metric]

    def intervals(self, metric: Metric) -> dict[str, Interval]:
        if metric not in self._intervals:
            self._intervals[metric] = self._allowing_for_fits(metric)
            if not metric.concern:  # Its influences are seldom needed again, and are large.
                self.gaps(metric)
                del self._estimates[metric]
        return self._intervals[metric]

    def gaps(self, metric: Metric) -> dict[str, Gap]:
        if metric not in self._gaps:
            gaps = self.measure(metric).gaps(self.estimates(metric), self.layout.gap_plans(metric))
            for measure, plans in self.lone_parts(metric):
                gaps |= measure.gaps(measure.estimator.estimate(metric.runs(self.outcomes)), plans)
            self._gaps[metric] = self.layout.in_order(gaps)
        return self._gaps[metric]

    def lone_parts(self, metric: Metric) -> Iterator[tuple[Measure, dict[str, GapPlan]]]:
        for measure, plans in self.layout.lone_parts(metric):
            yield measure.withheld(reason) if (reason := self.withholds(metric)) else measure, plans

    def _allowing_for_fits(self, metric: Metric) -> dict[str, Interval]:
        """A fold's threshold only just gets one image right, and most new ones like it would be wrong.

        Wilson's interval has room for one such image. With one in each fold, the limits must allow for them.
        """
        measure = self.measure(metric)
        seen = measure.intervals(self.estimates(metric))
        if not (self.is_flattered(metric) and self.layout.sample.fold_numbers.any()):
            return seen
        stricter = replace(self.outcomes, called=self.outcomes.called ^ self.setters)
        allowing = measure.intervals(measure.estimator.estimate(metric.runs(stricter)))
        return {key: interval.widened_to(allowing[key]) for key, interval in seen.items()}

    @cached_property
    def setters(self) -> Flags:
        """Runs by images: those whose scores the fitted thresholds were put at."""
        assert self.fitted_for
        return threshold_setters(
            *self.fitted_for.facing(self.layout.sample, self.runs), self.outcomes.is_right
        )

    @cached_property
    def estimates_at_target(self) -> Estimates:
        """The other class's rate, with the noise of the fitted threshold, which two models do not share."""
        assert self.fitted_for
        sample, runs = self.fitted_for.facing(self.layout.sample, self.runs)
        groups = self.layout.measure(
            SPECIFICITY if self.fitted_for.is_of_cancers else SENSITIVITY
        ).estimator.groups
        return RatesAtTarget(sample, groups, self.fitted_for.share).estimate(runs)

    def errors_among(self, images: Flags | np.ndarray) -> float:
        """How many of the images are called wrongly, as the mean over runs."""
        return round(float(self.errors[images].sum()), 6)

    def missed_among(self, diagnoses: Collection[str]) -> tuple[float, int]:
        """How many cancers with these diagnoses are missed, and how many there are."""
        codes = [code for code, name in enumerate(self.layout.diagnosis_names) if name in diagnoses]
        cancers = np.isin(self.layout.diagnoses, codes) & self.layout.sample.labels
        return self.errors_among(cancers), int(cancers.sum())
