"""A mean over images, with each patient's influence on it. Every estimate is made of these.

For the mean m = sum(s_i x_i) with shares s, patient c's influence is

    sum over c's images of  s_i (x_i - mean of i's stratum) * gain_c

and the variance of m is the sum of the squared influences. The gain makes that sum unbiased.
"""

import numpy as np

from ddicoco_bench.stats.sample import Floats, Rows, Sample

FEW_PATIENTS = 10


class EvenAverage:
    """The plain mean of independent images. `UnevenAverage` gives the same, and is slower."""

    shares = None

    def __init__(self, rows: Rows) -> None:
        self.rows = self.patients = rows
        self.is_measurable = len(rows) > 1
        self.working_variance = 1 / max(len(rows), 1)
        self.variance_noise = 1 / max(len(rows) - 1, 1) - _allowance(len(rows))

    def patient_shares(self) -> Floats:
        return np.full(len(self.rows), self.working_variance)

    def mean_and_influence(self, values: Floats) -> tuple[float, Floats]:
        count = len(values)
        mean = values.sum() / count
        influence = values - mean
        influence *= (count * (count - 1)) ** -0.5
        return mean, influence


class UnevenAverage:
    """A weighted mean of images that may share patients, and may lie in strata of fixed shares.

    `working_variance` is the mean's variance if images were independent and of variance 1.
    `variance_noise` is one over the degrees of freedom of the estimated variance.
    """

    def __init__(self, rows: Rows, patients: Rows, shares: Floats, strata: Rows) -> None:
        self.rows, self.shares, self._strata = rows, shares, strata
        self.patients, self._patient_of = np.unique(patients, return_inverse=True)
        self._within_stratum = shares / np.bincount(strata, shares)[strata]

        # A unit is one patient's images in one stratum, and its leverage h is its share of that stratum.
        stratum_count = strata.max(initial=0) + 1
        units, unit_of = np.unique(self._patient_of * stratum_count + strata, return_inverse=True)
        unit_strata = units % stratum_count
        leverage = np.bincount(unit_of, self._within_stratum)
        neighbours = np.bincount(unit_strata)[unit_strata] - 1
        has_company = neighbours > 0
        self.is_measurable = bool(has_company.any())
        self.working_variance = float(shares @ shares)
        if not self.is_measurable:
            return

        # A heavy unit pulls the mean towards itself, which hides its deviation. The part of its variance
        # that still shows is 1 - 2h + sum(h^2): for n equal units, the usual (n - 1) / n.
        shown = 1 - 2 * leverage + np.bincount(unit_strata, leverage**2)[unit_strata]
        gain = has_company / np.sqrt(np.maximum(shown, 1e-12))
        # A unit alone in its stratum shows no deviation at all, so it is taken to vary as the others do.
        unit_variance = np.bincount(unit_of, shares**2) * has_company
        gain *= np.sqrt(self.working_variance / unit_variance.sum())
        self._gained_shares = shares * gain[unit_of]

        # Satterthwaite's approximation under the working variances, as Bell and McCaffrey use it.
        variance_shares = unit_variance / unit_variance.sum()
        noise = variance_shares**2 @ (1 + 1 / np.maximum(neighbours, 1))
        self.variance_noise = max(float(noise) - _allowance(len(self.patients)), 0)

    def patient_shares(self) -> Floats:
        return np.asarray(np.bincount(self._patient_of, self.shares), float)

    def mean_and_influence(self, values: Floats) -> tuple[float, Floats]:
        stratum_means = np.bincount(self._strata, self._within_stratum * values)
        deviations = values - stratum_means[self._strata]
        influence = np.bincount(self._patient_of, self._gained_shares * deviations)
        return float(self.shares @ values), np.asarray(influence, float)


Average = EvenAverage | UnevenAverage


def average_over(
    sample: Sample, rows: Rows, shares: Floats | None = None, strata: Rows | None = None
) -> Average:
    """`shares` and `strata` have one entry a row. By default the rows count equally, in one stratum."""
    if shares is None and sample.is_independent:
        return EvenAverage(rows)
    return UnevenAverage(
        rows,
        rows if sample.is_independent else sample.patients[rows],
        np.ones(len(rows)) / len(rows) if shares is None else shares,
        np.zeros(len(rows), np.intp) if strata is None else strata,
    )


def _allowance(patients: int) -> float:
    """The noise that DeLong's and Wilson's intervals already hold under: that of many equal patients."""
    return 1 / (patients - 1) if patients >= FEW_PATIENTS else 0
