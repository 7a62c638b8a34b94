"""Shares of images that are called rightly, at a threshold that all groups share."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ddicoco_bench.stats.averages import Average, average_over
from ddicoco_bench.stats.estimates import Design, Estimates, Influence
from ddicoco_bench.stats.sample import Flags, Floats, Members, Sample

TARGET_SENSITIVITY_PERCENT = 90


def fit_thresholds(sample: Sample, runs: Floats) -> Floats:
    """Runs by folds: each model's highest threshold that catches 90% of its positives; NaN without any."""
    folds = np.zeros(len(sample.labels), np.intp) if sample.folds is None else sample.folds
    thresholds = np.full((len(runs), folds.max() + 1), np.nan)
    for fold in np.unique(folds[sample.labels]):
        positives = runs[:, sample.labels & (folds == fold)]
        missed = positives.shape[1] * (100 - TARGET_SENSITIVITY_PERCENT) // 100
        thresholds[:, fold] = np.partition(positives, missed, axis=1)[:, missed]
    return thresholds


def called_positive(sample: Sample, runs: Floats, thresholds: Floats) -> Flags:
    """Runs by images. A score at the threshold is called positive."""
    return runs >= (thresholds if sample.folds is None else thresholds[:, sample.folds])


def threshold_setters(sample: Sample, runs: Floats, called: Flags) -> Flags:
    """Runs by images: the one positive of each fold whose score a fitted threshold was put at."""
    folds = np.zeros(len(sample.labels), np.intp) if sample.folds is None else sample.folds
    setters = np.zeros(runs.shape, bool)
    for fold in np.unique(folds[sample.labels]):
        is_caught = called & sample.labels & (folds == fold)
        setters[np.arange(len(runs)), np.where(is_caught, runs, np.inf).argmin(axis=1)] = True
    return setters


def rate_group(sample: Sample, members: Members) -> Average:
    """A mean over the members, pooled over folds."""
    if members.weights is None or members.strata is None:
        return average_over(sample, members.rows)
    weights = members.weights[members.rows]
    return average_over(sample, members.rows, weights / weights.sum(), members.strata[members.rows])


def reliability_curve(scores: Floats, labels: Flags, bins: int) -> tuple[Floats, Floats]:
    """The mean score and the share of positives, in bins between the scores' quantiles."""
    bin_of = np.searchsorted(np.quantile(scores, np.linspace(0, 1, bins + 1)[1:-1]), scores)
    sizes = np.bincount(bin_of)
    predicted, observed = (
        np.bincount(bin_of, values)[sizes > 0] / sizes[sizes > 0] for values in (scores, labels)
    )
    return predicted, observed


class Rates:
    """Means over some groups: of a yes or no for each image or, unless `are_binary`, of any number."""

    def __init__(self, groups: Sequence[Average], *, are_binary: bool = True) -> None:
        self.groups = groups
        trials = [min(group.patient_count, 1 / group.working_variance) for group in groups]
        self.design = Design([[group] for group in groups], trials, are_rates=are_binary)

    def estimate(self, runs: Iterable[Flags | Floats]) -> Estimates:
        return Estimates.over_runs(self.design, map(self.one_run, runs))

    def one_run(self, outcomes: Flags | Floats) -> tuple[Floats, Influence]:
        rates, influence = [], []
        for group in self.groups:
            rate, of_images = group.mean_and_influence(outcomes.take(group.rows).astype(float))
            rates.append(rate)
            # Wilson's interval is built on p(1 - p) / n, not on the unbiased variance with n - 1.
            influence.append(of_images * math.sqrt(1 - self.design.are_rates / group.patient_count))
        return np.round(rates, 14), influence
