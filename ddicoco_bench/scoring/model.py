"""One model's runs on a layout: its calls at the threshold, and its estimates in every group."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Literal

import numpy as np

from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.measures import Measure
from ddicoco_bench.stats.auc import Ranking
from ddicoco_bench.stats.estimates import MIN_RUNS_FOR_TRAINING_NOISE, Estimates
from ddicoco_bench.stats.rates import called_positive, fit_thresholds
from ddicoco_bench.stats.sample import Floats
from ddicoco_bench.stats.values import Gap

Metric = Literal["auc", "sensitivity", "specificity"]
METRICS: tuple[Metric, ...] = ("auc", "sensitivity", "specificity")


@dataclass(frozen=True)
class Threshold:
    """`rule` is `given`, `answers` (yes is malignant) or `fitted` (to 90% sensitivity, on the test set)."""

    rule: str
    values: list[float | None]  # One, unless fitted: then one a run and fold.


class ScoredModel:
    def __init__(
        self,
        predictions: Predictions,
        layout: Layout,
        threshold: float | None = None,
        *,
        like: "ScoredModel | None" = None,
    ) -> None:
        """With `like`, its thresholds are used."""
        self.predictions, self.layout = predictions, layout
        self.runs = predictions.runs[:, predictions.scored.cumsum()[layout.rows] - 1]
        sample = layout.sample
        self.rankings = [Ranking(scores, sample.labels, sample.folds) for scores in self.runs]
        self._calling: tuple[Threshold, Floats] = like._calling if like else self._thresholds(threshold)
        self.threshold, thresholds = self._calling
        self.called = called_positive(sample, self.runs, thresholds)  # Runs by images.
        self.is_right = self.called == sample.labels
        # For each image, the share of runs that call it wrongly.
        self.errors = 1 - self.is_right.mean(axis=0)
        self.covers_training_noise = len(self.runs) >= MIN_RUNS_FOR_TRAINING_NOISE

    @cached_property
    def estimates(self) -> dict[Metric, Estimates]:
        return {
            "auc": self.layout.auc.estimator.estimate(self.rankings),
            "sensitivity": self.layout.sensitivity.estimator.estimate(self.is_right),
            "specificity": self.layout.specificity.estimator.estimate(self.is_right),
        }

    def measure(self, metric: Metric) -> Measure:
        return getattr(self.layout, metric)

    def gaps(self, metric: Metric) -> dict[str, Gap]:
        return self.measure(metric).gaps(self.estimates[metric], self.layout.plan.gaps)

    def missed_among(self, diagnoses: Collection[str]) -> tuple[float, int]:
        """How many cancers with these diagnoses are missed, as the mean over runs, and how many there are."""
        codes = [code for code, name in enumerate(self.layout.diagnosis_names) if name in diagnoses]
        cancers = np.isin(self.layout.diagnoses, codes) & self.layout.sample.labels
        return round(float(self.errors[cancers].sum()), 6), int(cancers.sum())

    def _thresholds(self, given: float | None) -> tuple[Threshold, Floats]:
        """The rule, and the thresholds as runs by folds."""
        if given is not None and not (isinstance(given, Real) and math.isfinite(given)):
            raise InputError(f"The threshold must be a finite number, not {given!r}.")
        fitted = fit_thresholds(self.layout.sample, self.runs)
        if given is None and not self.predictions.is_answers:
            values = [None if math.isnan(value) else value for value in fitted.ravel().tolist()]
            return Threshold("fitted", values), fitted
        rule = Threshold("answers", [0.5]) if given is None else Threshold("given", [float(given)])
        return rule, np.full(fitted.shape, rule.values[0])
