"""The score at which a model calls a lesion malignant, and where it comes from."""

import math
from dataclasses import dataclass, field

import numpy as np

from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.stats.sample import Floats, Sample
from ddicoco_bench.stats.thresholds import fit_thresholds

TARGET_SENSITIVITY = 0.9
FEW_CANCERS = 10  # With no more than these, a fitted threshold misses one at most, and new images far more.
TOO_FEW_TO_FIT = f"a threshold was fitted on {FEW_CANCERS} cancers or fewer; give one with --threshold"


@dataclass(frozen=True)
class Threshold:
    """`rule` is `given`, `answers` (yes is malignant) or `fitted` (to 90% sensitivity, on the test set)."""

    rule: str
    values: list[float | None]  # One, unless fitted: then one a run and fold.
    by_run_and_fold: Floats = field(repr=False, compare=False)

    @property
    def is_fitted(self) -> bool:
        return self.rule == "fitted"


def choose_threshold(
    predictions: Predictions, runs: Floats, sample: Sample, options: ScoringOptions
) -> Threshold:
    """`runs` are the predictions in the sample's order."""
    if options.threshold is None and not predictions.is_answers:
        fitted = fit_thresholds(sample, runs, TARGET_SENSITIVITY)
        values = [None if math.isnan(value) else value for value in fitted.ravel().tolist()]
        return Threshold("fitted", values, fitted)
    rule, value = ("answers", 0.5) if options.threshold is None else ("given", float(options.threshold))
    return Threshold(rule, [value], np.full((len(runs), sample.fold_numbers.max() + 1), value))


def is_too_few_to_fit(sample: Sample) -> bool:
    folds = sample.fold_numbers[sample.labels]
    return 0 < len(folds) <= FEW_CANCERS * len(np.unique(folds))
