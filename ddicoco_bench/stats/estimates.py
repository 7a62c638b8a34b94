"""Estimates with their joint uncertainty over patients and runs.

An estimate is a value together with each image's influence on it. Any weighted sum of estimates,
such as a gap or a paired difference, then has a variance that is a sum of squares.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtridf, stdtrit

from ddicoco_bench.stats.averages import Average
from ddicoco_bench.stats.sample import Floats

ALPHA = 0.05
# The spread of two runs says too little about a third: an interval that covered it would be useless.
MIN_RUNS_FOR_TRAINING_NOISE = 3
FEW_PATIENTS = 10
_CELLS_AT_ONCE = 2**20
_FEW_ESTIMATES = 40

Influence = list[Floats]  # For each average of a design, one entry for each of its patients.


class Design:
    """What is known of some estimates before any score is seen.

    Estimate k is made of the averages `parts[k]`, and is worth at least `trials[k]` yes/no outcomes.
    """

    def __init__(
        self, parts: Sequence[Sequence[Average]], trials: Sequence[float], *, are_rates: bool = False
    ) -> None:
        self.trials, self.are_rates = np.array(trials, float), are_rates
        self._averages = [part for own in parts for part in own]
        self._patients = [(index, part.patients.numbers) for index, own in enumerate(parts) for part in own]
        self._patient_count = max((int(patients[-1]) + 1 for _, patients in self._patients), default=0)
        self.working_variance = np.array([sum(part.working_variance for part in own) for own in parts])
        self._noise = np.array([sum(map(self._excess_noise, own)) for own in parts])

    def __len__(self) -> int:
        return len(self.trials)

    def _excess_noise(self, average: Average) -> float:
        """DeLong's interval already holds under the noise of many equal patients, and Wilson's of images."""
        units = len(average.rows) if self.are_rates else average.patient_count
        allowed = 1 / (units - 1) if average.patient_count >= FEW_PATIENTS else 0
        return average.working_variance**2 * max(average.variance_noise - allowed, 0)

    def covariance(self, influence: Influence) -> Floats:
        """I I', where I is estimates by patients. It is laid out a few patients at a time, to save memory."""
        if len(self) > _FEW_ESTIMATES and len(self) * self._patient_count > _CELLS_AT_ONCE:
            return self._sparse_covariance(influence)
        covariance = np.zeros((len(self), len(self)))
        width = _CELLS_AT_ONCE // max(len(self), 1)
        for start in range(0, self._patient_count, width):
            block = np.zeros((len(self), min(width, self._patient_count - start)))
            for (index, patients), values in zip(self._patients, influence, strict=True):
                if self._patient_count > width:
                    inside = slice(*patients.searchsorted((start, start + width)))
                    patients, values = patients[inside] - start, values[inside]
                np.add.at(block[index], patients, values)
            covariance += block @ block.T
        return covariance

    def _sparse_covariance(self, influence: Influence) -> Floats:
        """Among many groups, each patient is in only a few."""
        from scipy.sparse import csr_array  # Scoring seldom needs it.

        rows = np.concatenate([np.full(len(patients), index, np.int32) for index, patients in self._patients])
        columns = np.concatenate([patients for _, patients in self._patients], dtype=np.int32)
        by_patient = csr_array((np.concatenate(influence), (rows, columns)), (len(self), self._patient_count))
        return (by_patient @ by_patient.T).toarray()

    @cached_property
    def overlap(self) -> Floats:
        """The estimates' covariance if each patient gave one outcome, of variance 1."""
        return self.covariance([average.patient_shares() for average in self._averages])

    def freedom(self, sums: Floats) -> Floats:
        """Each sum's degrees of freedom over patients: infinite, unless they are few or uneven."""
        return _ratio((sums**2 @ self.working_variance) ** 2, sums**4 @ self._noise).clip(1)


class TrainingNoise(NamedTuple):
    covariance: Floats  # Of the mean over runs. It is a difference, so a sum's variance may be negative.
    freedom: int


@dataclass(frozen=True, eq=False)
class Estimates:
    """One estimate a group, each the mean over a model's runs."""

    design: Design
    values: Floats
    influence: Influence
    patient_covariance: Floats  # What new patients would change, with these runs held fixed.
    training_noise: tuple[TrainingNoise, ...]  # What new runs would add: one for each model that shows it.
    independent_runs: float  # How many runs with unrelated errors these are worth: from 1 to their number.
    each_run: Floats | None = None  # Runs by estimates, if there are several runs.
    counted: Floats | float = 1.0  # The share of each group's images that its estimate rests on.

    @classmethod
    def over_runs(cls, design: Design, runs: Iterable[tuple[Floats, Influence]]) -> Estimates:
        """Combine each run's values and influence, as Obuchowski and Rockette combine readers."""
        runs = iter(runs)
        first_values, total = next(runs)
        values, own_total = [first_values], design.covariance(total)
        for run_values, influence in runs:
            values.append(run_values)
            own_total += design.covariance(influence)
            total = [so_far + more for so_far, more in zip(total, influence, strict=True)]
        if (count := len(values)) == 1:
            return cls(design, first_values, total, own_total, (), 1)

        mean_influence = [part / count for part in total]
        of_mean = design.covariance(mean_influence)
        # Runs differ on a finite sample even if they are equally good. Only a wider spread is training noise.
        expected_spread = (own_total / count - of_mean) * count / (count - 1)
        excess = np.atleast_2d(np.cov(values, rowvar=False)) - expected_spread
        noise = (TrainingNoise(excess / count, count - 1),) if count >= MIN_RUNS_FOR_TRAINING_NOISE else ()
        # Pooled over the groups, since a small one may by luck hold no image that every run gets wrong.
        of_one_run, of_all = (matrix.diagonal() @ design.trials**2 for matrix in (own_total / count, of_mean))
        worth = min(of_one_run / of_all, count) if of_all > 0 else 1
        return cls(design, np.mean(values, axis=0), mean_influence, of_mean, noise, worth, np.array(values))

    @classmethod
    def of_changes(
        cls, design: Design, runs: Iterable[tuple[tuple[Floats, Influence], tuple[Floats, Influence]]]
    ) -> Estimates:
        """After minus before, where each run is scored both ways. What the two share of its noise cancels."""
        changes = (
            (after - before, [ours - theirs for ours, theirs in zip(new, old, strict=True)])
            for (after, new), (before, old) in runs
        )
        return cls.over_runs(design, changes)

    def minus(self, other: Estimates) -> Estimates:
        """Paired differences from a model that was trained apart, and scored under the same design."""
        influence = [ours - theirs for ours, theirs in zip(self.influence, other.influence, strict=True)]
        return Estimates(
            self.design,
            self.values - other.values,
            influence,
            self.design.covariance(influence),
            self.training_noise + other.training_noise,
            min(self.independent_runs, other.independent_runs),
            counted=np.minimum(self.counted, other.counted),
        )

    def variance(self, sums: Floats) -> Floats:
        """The variance of weighted sums of the estimates: one row of weights a sum."""
        return _quadratic(sums, self.patient_covariance) + self.training_variance(sums)

    def pooled_variance(self, sums: Floats) -> Floats:
        """As `variance`, if all the patients of a sum's groups varied alike."""
        per_patient = self.patient_covariance.diagonal() / self.design.overlap.diagonal()
        pooled = np.abs(sums) @ per_patient / np.abs(sums).sum(axis=1)
        return pooled * _quadratic(sums, self.design.overlap) + self.training_variance(sums)

    def training_variance(self, sums: Floats) -> Floats:
        return sum((_quadratic(sums, noise.covariance) for noise in self.training_noise), np.zeros(len(sums)))

    def freedom(self, sums: Floats) -> Floats:
        """Each sum's degrees of freedom.

        With runs, these give Cochran and Cox's kind of critical value: the patients' t and the runs' t,
        weighted by their variances. Satterthwaite's pooling covers too little at three runs.
        """
        over_patients = self.design.freedom(sums)
        if not self.training_noise:
            return over_patients
        training, total = self.training_variance(sums), self.variance(sums)
        noise = sum(_quadratic(sums, each.covariance) ** 2 / each.freedom for each in self.training_noise)
        share = training / np.maximum(total, 1e-300)
        patients_t, runs_t = (
            stdtrit(df, 1 - ALPHA / 2) for df in (over_patients, _ratio(training**2, noise))
        )
        critical = np.sqrt((1 - share) * patients_t**2 + share * runs_t**2)
        return np.where(share > 1e-6, stdtridf(1 - ALPHA / 2, critical), over_patients)


def _quadratic(sums: Floats, covariance: Floats) -> Floats:
    return np.maximum(((sums @ covariance) * sums).sum(axis=1), 0)


def _ratio(top: Floats, bottom: Floats | float) -> Floats:
    """Infinite where the bottom is next to nothing."""
    return np.divide(top, bottom, out=np.full(len(top), np.inf), where=bottom > 1e-12 * top)
