"""Thresholds that are fitted to catch a share of the positives, and what the fitting does to uncertainty."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ddicoco_bench.stats.averages import Average, average_over
from ddicoco_bench.stats.estimates import Design, Estimates, Influence
from ddicoco_bench.stats.sample import Flags, Floats, Sample

ROUNDING = 1e-9
_SLOPE_REACH = 3  # In standard errors of the sensitivity. A shorter reach gives too noisy a slope.


def fit_thresholds(sample: Sample, runs: Floats, share: float) -> Floats:
    """Runs by folds: each model's highest threshold that catches that share of its positives, or NaN."""
    folds = sample.fold_numbers
    thresholds = np.full((len(runs), folds.max() + 1), np.nan)
    for fold in np.unique(folds[sample.labels]):
        positives = runs[:, sample.labels & (folds == fold)]
        missed = min(math.floor(positives.shape[1] * (1 - share) + ROUNDING), positives.shape[1] - 1)
        thresholds[:, fold] = np.partition(positives, missed, axis=1)[:, missed]
    return thresholds


def called_positive(sample: Sample, runs: Floats, thresholds: Floats) -> Flags:
    """Runs by images. A score at the threshold is called positive."""
    return runs >= (thresholds if sample.folds is None else thresholds[:, sample.folds])


def threshold_setters(sample: Sample, runs: Floats, called: Flags) -> Flags:
    """Runs by images: the one positive of each fold whose score a fitted threshold was put at."""
    folds, setters = sample.fold_numbers, np.zeros(runs.shape, bool)
    for fold in np.unique(folds[sample.labels]):
        is_caught = called & sample.labels & (folds == fold)
        setters[np.arange(len(runs)), np.where(is_caught, runs, np.inf).argmin(axis=1)] = True
    return setters


class RatesAtTarget:
    """Shares of negatives that are cleared at a set sensitivity, with the noise of the threshold's fit.

    Positives that happen to score high raise the threshold, which clears more negatives. So each positive
    has an influence too: its own on the sensitivity, times the slope of the ROC curve.
    """

    def __init__(self, sample: Sample, groups: Sequence[Average], share: float) -> None:
        self._sample, self._groups, self._share = sample, groups, share
        self._positives = average_over(sample, sample.labels.nonzero()[0])
        parts = [(group, self._positives) for group in groups]
        self.design = Design(parts, [group.patient_count for group in groups])

    def estimate(self, runs: Floats) -> Estimates:
        sample, share = self._sample, self._share
        in_a_fold = len(self._positives.rows) / len(np.unique(sample.fold_numbers))
        reach = min(_SLOPE_REACH * math.sqrt(share * (1 - share) / in_a_fold), 0.8 * min(share, 1 - share))
        calls = (
            called_positive(sample, runs, fit_thresholds(sample, runs, target))
            for target in (share - reach, share, share + reach)
        )
        return Estimates.over_runs(self.design, map(self._one_run, zip(*calls, strict=True)))

    def _one_run(self, calls: Iterable[Flags]) -> tuple[Floats, Influence]:
        stricter, called, looser = calls
        turns, positives = looser & ~stricter, self._positives.rows
        _, of_positives = self._positives.mean_and_influence(called[positives].astype(float))
        rise = turns[positives].mean()
        rates, influence = [], []
        for group in self._groups:
            rate, of_negatives = group.mean_and_influence((~called[group.rows]).astype(float))
            slope = turns[group.rows].mean() / rise if rise else 0.0
            rates.append(rate)
            influence += [of_negatives, slope * of_positives]
        return np.round(rates, 14), influence
