"""Shares of images, such as those that are called rightly."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ddicoco_bench.stats.averages import Average, average_over
from ddicoco_bench.stats.estimates import Design, Estimates, Influence
from ddicoco_bench.stats.sample import Flags, Floats, Members, Sample


def rate_group(sample: Sample, members: Members) -> Average:
    """A mean over the members, pooled over folds."""
    if members.weights is None or members.strata is None:
        return average_over(sample, members.rows)
    weights = members.weights_of(members.rows)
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
            rate, of_patients = group.mean_and_influence(outcomes.take(group.rows).astype(float))
            rates.append(rate)
            # Wilson's interval is built on p(1 - p) / n, not on the unbiased variance with n - 1.
            influence.append(of_patients * math.sqrt(1 - self.design.are_rates / len(group.rows)))
        return np.round(rates, 14), influence


class Ratios(Rates):
    """One sum over another, where the model decides both: the cancers among the images that it calls, say."""

    def estimate(self, runs: Iterable[Any]) -> Estimates:
        """Each run gives the images' numerators and denominators."""
        pairs = list(runs)
        counted = [min(np.mean(below.take(group.rows) > 0) for _, below in pairs) for group in self.groups]
        return replace(super().estimate(pairs), counted=np.array(counted))

    def one_run(self, outcomes: Any) -> tuple[Floats, Influence]:
        ratios, influence = [], []
        for group in self.groups:
            above, below = (part.take(group.rows).astype(float) for part in outcomes)
            mean_below = below.mean() or 1.0
            ratios.append(ratio := above.mean() / mean_below)
            _, of_patients = group.mean_and_influence((above - ratio * below) / mean_below)
            influence.append(of_patients * math.sqrt(1 - 1 / len(group.rows)))
        return np.round(ratios, 14), influence
