"""95% intervals and two-sided tests for estimates and their weighted sums. Nothing is resampled."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, logit, ndtri, stdtr, stdtrit

from ddicoco_bench.stats.estimates import ALPHA, Estimates
from ddicoco_bench.stats.sample import Floats

POWER = 0.8
Z = float(ndtri(1 - ALPHA / 2))
_NO_ERROR = 1e-9
_FURTHEST = 40  # In standard errors. Beyond it, p is nothing.
_HALVINGS, _INTERPOLATIONS = 7, 3


class Limits(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


class Tests(NamedTuple):
    value: Floats
    low: Floats
    high: Floats
    p: Floats
    detectable: Floats  # The true value that the test finds with 80% power.


def limits(estimates: Estimates, tail: float = ALPHA / 2) -> Limits:
    """Each estimate's interval: DeLong's on the logit scale for an AUC, and Wilson's for a rate."""
    each, values = np.eye(len(estimates.values)), estimates.values
    down, up = _Reach(estimates).both_ways(each, stdtrit(estimates.freedom(each), 1 - tail))
    return Limits(values, np.maximum(values - down, 0), np.minimum(values + up, 1))


def limits_of_lowest(estimates: Estimates, among: list[int]) -> tuple[float, float]:
    """An interval for the lowest true value among some estimates, whichever has it.

    The lowest estimate tends to be too low, so the upper limit shares its error rate among them all.
    """
    upper = limits(estimates, ALPHA / 2 / len(among)).high
    return float(limits(estimates).low[among].min()), float(upper[among].min())


def gap_tests(estimates: Estimates, sums: Floats) -> Tests:
    """Zou and Donner's MOVER interval for each sum, and the p-value at which it would touch zero.

    For two independent rates this is Newcombe's hybrid score interval.
    """
    value, freedom, reach = sums @ estimates.values, estimates.freedom(sums), _Reach(estimates)
    critical = stdtrit(freedom, 1 - ALPHA / 2)
    down, up = reach.both_ways(sums, critical)
    towards_zero = np.where(value[:, None] > 0, -sums, sums)
    touching = _root(
        lambda trial: reach(towards_zero, trial) - np.abs(value),
        at_zero=-np.abs(value),
        start=critical,
        at_start=np.where(value > 0, down, up) - np.abs(value),
    )
    p = np.where(value == 0, 1, 2 * stdtr(freedom, -touching))
    return Tests(value, value - down, value + up, p, _detectable((down + up) / (2 * critical), freedom))


def _root(rising: Callable[[Floats], Floats], *, at_zero: Floats, start: Floats, at_start: Floats) -> Floats:
    """Where each of some rising functions passes zero, found by halving and then by interpolating.

    The search keeps to the root's side of `start`, so a p-value cannot disagree with its interval.
    """
    is_further = at_start < 0
    short, at_short = np.where(is_further, start, 0), np.where(is_further, at_start, at_zero)
    long, at_long = np.where(is_further, start + _FURTHEST, start), np.maximum(at_start, 0)
    for step in range(_HALVINGS + _INTERPOLATIONS):
        share = 0.5 if step < _HALVINGS else -at_short / np.maximum(at_long - at_short, 1e-300)
        middle = np.maximum(short + share * (long - short), _NO_ERROR)
        at_middle = rising(middle)
        falls_short = at_middle < 0
        short, at_short = np.where(falls_short, (middle, at_middle), (short, at_short))
        long, at_long = np.where(falls_short, (long, at_long), (middle, at_middle))
    return middle


def paired_tests(estimates: Estimates, sums: Floats) -> Tests:
    """Symmetric intervals for differences on largely the same images. For two AUCs, DeLong's paired test."""
    value, freedom = sums @ estimates.values, estimates.freedom(sums)
    critical, variance = stdtrit(freedom, 1 - ALPHA / 2), estimates.variance(sums)
    if estimates.design.are_rates:
        # A difference may rest on a few images, among which a rare error is likely to go unseen.
        variance = np.maximum(variance, estimates.pooled_variance(sums))
    error = np.sqrt(variance)
    # No image on which the two differ is not certainty that there is none.
    unseen = np.sqrt(sums**2 @ (Z / (estimates.design.trials * estimates.counted + Z**2)) ** 2)
    error = np.where(error > _NO_ERROR, error, unseen)
    p = 2 * stdtr(freedom, -np.abs(value) / error)
    return Tests(value, value - critical * error, value + critical * error, p, _detectable(error, freedom))


def any_difference(estimates: Estimates, among: list[int]) -> float:
    """Wald's chi-square test that some estimates are all equal.

    Each one's error is read off its interval, on the side that faces their mean. That keeps the level
    where a small group is at or near 1, and its own variance is next to nothing.
    """
    each = np.eye(len(estimates.values))[among]
    values, own = estimates.values[among], limits(estimates)
    centre = np.average(values, weights=estimates.design.trials[among])
    error = np.where(values < centre, own.high[among] - values, values - own.low[among]) / Z
    variance = np.maximum(estimates.variance(each), _NO_ERROR**2)
    # Groups that share patients are correlated.
    correlation = estimates.patient_covariance[np.ix_(among, among)] / np.sqrt(np.outer(variance, variance))
    np.fill_diagonal(correlation, 1)
    from_first = (each[1:] - each[0])[:, among]
    differences, covariance = from_first @ values, (from_first * error) @ correlation @ (from_first * error).T
    return float(chdtrc(len(differences), differences @ np.linalg.pinv(covariance) @ differences))


def growth_to_detect(estimates: Estimates, sums: Floats, tests: Tests, size: float) -> Floats:
    """How many times the images each sum needs to detect `size`; infinite if training noise hides it."""
    error = (tests.high - tests.low) / (2 * stdtrit(estimates.freedom(sums), 1 - ALPHA / 2))
    training = estimates.training_variance(sums)
    room = (size / (Z + ndtri(POWER))) ** 2 - training
    return np.divide((error**2 - training).clip(0), room, out=np.full(len(sums), np.inf), where=room > 0)


def wilson_distance(rate: Floats, size: Floats, critical: Floats, direction: Floats) -> Floats:
    """How far Wilson's upper (direction 1) or lower (-1) limit lies from a rate in `size` trials."""
    pull = critical**2 / size
    half_width = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return (half_width + direction * pull * (0.5 - rate)) / (1 + pull)


def _detectable(error: Floats, freedom: Floats) -> Floats:
    return error * (stdtrit(freedom, 1 - ALPHA / 2) + stdtrit(freedom, POWER))


class _Reach:
    """How far above its value each sum's upper limit lies, at one critical value a sum.

    MOVER takes each estimate's distance to its own limit, on the side that raises the sum, and adds
    these distances as it would add standard errors.
    """

    def __init__(self, estimates: Estimates) -> None:
        self.estimates = estimates
        error = np.sqrt(estimates.variance(np.eye(len(estimates.values))))
        self.varies, self.error = error > _NO_ERROR, np.maximum(error, _NO_ERROR)
        self.inside = estimates.values.clip(1e-9, 1 - 1e-9)
        self.binomial_variance = self.inside * (1 - self.inside)

    def __call__(self, sums: Floats, critical: Floats) -> Floats:
        critical, direction = critical[:, None], np.sign(sums)
        distances = self._rate_distances if self.estimates.design.are_rates else self._auc_distances
        distance, least = distances(critical, direction)
        distance *= self.varies
        unseen = (sums**2 * np.maximum(least**2 - distance**2, 0)).sum(axis=1)
        return np.sqrt(self.estimates.variance(sums * distance / self.error) + unseen)

    @cached_property
    def most_trials(self) -> Floats:
        """One for each patient while no error has been seen, rising to one for each image as errors are.

        A few errors cannot show whether errors cluster within patients. Many can, and the variance has it.
        """
        design, values = self.estimates.design, self.estimates.values
        images = np.maximum(self.estimates.counted / design.working_variance, 1)
        patients = np.minimum(design.trials, images)
        errors_seen = np.minimum(images * np.minimum(values, 1 - values), patients)
        correlation = 1 / (1 + errors_seen)
        return images / (1 + (images / patients - 1) * correlation)

    def both_ways(self, sums: Floats, critical: Floats) -> Floats:
        """The distances to the lower limits, and to the upper."""
        return self(np.concatenate([-sums, sums]), np.concatenate([critical, critical])).reshape(2, -1)

    def _auc_distances(self, critical: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """The distance by the variance seen, and the least that the number of patients allows."""
        limit = expit(logit(self.inside) + direction * critical * self.error / self.binomial_variance)
        # Perfect separation or tied scores show no variance, but outcomes never seen may still happen.
        room = np.where(direction > 0, 1 - self.estimates.values, self.estimates.values)
        return np.abs(limit - self.inside), room * critical**2 / (self.estimates.design.trials + critical**2)

    def _rate_distances(self, critical: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """As for AUCs. The least is Wilson's for the most trials that the group can be worth."""
        values, trials = self.estimates.values, self.most_trials
        size = self.binomial_variance / self.error**2
        most = np.where(self.varies, trials * self.estimates.independent_runs, trials)
        seen, least = (wilson_distance(values, n, critical, direction) for n in (size, most))
        # Wilson's takes the variance to follow from the rate. Where patients have many images, it does not.
        design = self.estimates.design
        clustered_share = 1 - design.trials * design.working_variance
        return np.maximum(seen, clustered_share * critical * self.error), least
