"""A mean over images, with each image's influence on it. Every estimate is made of these.

For the mean m = sum(s_i x_i) with shares s, image i's influence is

    s_i (x_i - mean of i's stratum) * gain_i

A patient's influence is the sum over their images, and the variance of m is the sum of the patients'
squared influences. The gain makes that sum unbiased. Only the patients' influences are kept.

In both kinds of average, `working_variance` is the mean's variance if images were independent and of
variance 1, and `variance_noise` is one over the degrees of freedom of the estimated variance.
"""

import numpy as np
import pandas as pd

from ddicoco_bench.stats.sample import Floats, Rows, Sample


class Patients:
    """The patients of some images, which come in the order of their patients."""

    def __init__(self, sample: Sample, rows: Rows) -> None:
        self.numbers = rows  # Each patient once.
        self.sizes: Rows | None = None  # None if each patient has one image.
        if sample.is_independent:
            return
        of_images = sample.patients.take(rows)
        is_repeat = of_images[1:] == of_images[:-1]
        if not np.count_nonzero(is_repeat):
            self.numbers = of_images
            return
        edges = np.concatenate(([True], ~is_repeat, [True])).nonzero()[0]
        self._starts, self.sizes = edges[:-1], edges[1:] - edges[:-1]
        self.numbers = of_images.take(self._starts)

    def totals(self, of_images: Floats) -> Floats:
        return of_images if self.sizes is None else np.add.reduceat(of_images, self._starts)


class PlainAverage:
    """Images count equally, in one stratum. `WeightedAverage` gives the same, and is slower."""

    shares = None

    def __init__(self, sample: Sample, rows: Rows) -> None:
        images = max(len(rows), 1)
        self.rows, self.patients, self.working_variance = rows, Patients(sample, rows), 1 / images
        self.patient_count = len(self.patients.numbers)
        self._gained_shares: Floats | float = (images * max(images - 1, 1)) ** -0.5
        concentration = 1 / images
        if (sizes := self.patients.sizes) is not None:
            concentration = int(sizes @ sizes) / images**2
            self._gained_shares = _gain(sizes / images, concentration) / images
        self.is_measurable = self.patient_count > 1
        self.variance_noise = concentration * (1 + 1 / max(self.patient_count - 1, 1))

    def patient_shares(self) -> Floats:
        return self.patients.totals(np.full(len(self.rows), 1 / len(self.rows)))

    def mean_and_influence(self, values: Floats) -> tuple[float, Floats]:
        mean = float(np.add.reduce(values)) / len(values)
        influence = self.patients.totals(values - mean)
        influence *= self._gained_shares
        return mean, influence


class WeightedAverage:
    """Images have their own shares, and lie in strata whose shares are fixed."""

    def __init__(self, sample: Sample, rows: Rows, shares: Floats, strata: Rows) -> None:
        self.rows, self.patients, self.shares, self._strata = rows, Patients(sample, rows), shares, strata
        self.patient_count = len(self.patients.numbers)
        stratum_shares = np.bincount(strata, shares)
        self._stratum_shares = np.where(stratum_shares == 0, 1, stratum_shares)  # Some hold no image.

        # A unit is one patient's images in one stratum, and its leverage is its share of that stratum.
        stratum_count = strata.max(initial=0) + 1
        unit_of, units = pd.factorize(sample.patients.take(rows) * stratum_count + strata)
        unit_strata = units % stratum_count
        leverage = np.bincount(unit_of, shares) / self._stratum_shares[unit_strata]
        neighbours = np.bincount(unit_strata)[unit_strata] - 1
        has_company = neighbours > 0
        self.is_measurable = bool(has_company.any())
        self.working_variance = float(shares @ shares)
        if not self.is_measurable:
            return

        gain = has_company * _gain(leverage, np.bincount(unit_strata, leverage**2)[unit_strata])
        # A unit alone in its stratum shows no deviation at all, so it is taken to vary as the others do.
        unit_variance = np.bincount(unit_of, shares**2) * has_company
        gain *= np.sqrt(self.working_variance / unit_variance.sum())
        self._gained_shares = shares * gain[unit_of]

        # Satterthwaite's approximation under the working variances, as Bell and McCaffrey use it.
        variance_shares = unit_variance / unit_variance.sum()
        self.variance_noise = float(variance_shares**2 @ (1 + 1 / np.maximum(neighbours, 1)))

    def patient_shares(self) -> Floats:
        return self.patients.totals(self.shares)

    def mean_and_influence(self, values: Floats) -> tuple[float, Floats]:
        stratum_means = np.bincount(self._strata, self.shares * values) / self._stratum_shares
        deviations = values - stratum_means.take(self._strata)
        return float(self.shares @ values), self.patients.totals(self._gained_shares * deviations)


Average = PlainAverage | WeightedAverage


def average_over(
    sample: Sample, rows: Rows, shares: Floats | None = None, strata: Rows | None = None
) -> Average:
    """`shares` and `strata` have one entry a row. Without them the rows count equally."""
    if shares is None or strata is None:
        return PlainAverage(sample, rows)
    return WeightedAverage(sample, rows, shares, strata)


def _gain(leverage: Floats, concentration: np.ndarray | float) -> Floats:
    """A heavy unit pulls the mean towards itself, which hides its deviation.

    With leverage h and concentration sum(h^2), the part of its variance that still shows is
    1 - 2h + sum(h^2): for n equal units, the usual (n - 1) / n.
    """
    return (1 + 1e-12 + concentration - 2 * leverage) ** -0.5
