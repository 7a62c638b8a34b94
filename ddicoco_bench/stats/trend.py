"""Whether the AUC changes along a continuous variable.

Scores may drift along the variable while the AUC stays the same. So images are compared only within
narrow bands of it, and the trend is the least-squares slope of the bands' AUCs on their mean rank.
"""

from collections.abc import Iterable

import numpy as np

from ddicoco_bench.stats.auc import Aucs, Ranking, sum_of_block_aucs
from ddicoco_bench.stats.intervals import Tests, paired_tests
from ddicoco_bench.stats.sample import Floats, Members, Sample

RARER_IMAGES_IN_A_BAND = 4
MIN_BANDS = 5


class Trend:
    """The change in AUC from the lowest to the highest value of `variable`, which is NaN where unknown."""

    def __init__(self, sample: Sample, variable: Floats) -> None:
        self._labels, is_known = sample.labels, ~np.isnan(variable)
        known = is_known.nonzero()[0]
        self._bands = np.zeros(len(variable), np.intp)  # Band 0 holds the unknown.
        folds = sample.fold_numbers
        for fold in np.unique(folds[known]):
            rows = known[folds[known] == fold]
            cuts = _cuts(variable[rows], sample.labels[rows])
            self._bands[rows] = self._bands.max() + 1 + cuts.searchsorted(variable[rows])

        bands, band_count = self._bands[known], self._bands.max() + 1
        images = np.maximum(np.bincount(bands, minlength=band_count), 1)
        positives = np.bincount(bands, sample.labels[known], band_count)
        ranks = np.bincount(bands, _mid_ranks(variable[known]), band_count) / images
        # The inverse of a band AUC's variance, up to a constant. It is 0 where a class is absent.
        precision = positives * (images - positives) / images
        self.images = int(images[precision > 0].sum())
        usable = ranks[precision > 0]
        self.is_measurable = bool(len(usable) >= MIN_BANDS and np.ptp(usable) > 1e-9)
        if self.is_measurable:
            centred = ranks - np.average(ranks, weights=precision)
            slope = precision * centred / (precision @ centred**2)
            group = sum_of_block_aucs(sample, Members(known), self._bands, slope)
            self.is_measurable = group.negative.average.is_measurable and group.positive.average.is_measurable
        if self.is_measurable:
            self._aucs = Aucs([group])

    def test(self, runs: Iterable[Floats]) -> Tests:
        slope = self._aucs.estimate(Ranking(scores, self._labels, self._bands) for scores in runs)
        return paired_tests(slope, np.ones((1, 1)))


def _cuts(values: Floats, labels: np.ndarray) -> Floats:
    """Cuts that leave a few images of the rarer class in each band."""
    rarer = np.sort(min(values[labels], values[~labels], key=len))
    last = np.arange(RARER_IMAGES_IN_A_BAND - 1, len(rarer) - RARER_IMAGES_IN_A_BAND, RARER_IMAGES_IN_A_BAND)
    return np.unique((rarer[last] + rarer[last + 1]) / 2)


def _mid_ranks(values: Floats) -> Floats:
    """From 0 to 1, and equal for equal values."""
    _, distinct_of, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[distinct_of] / len(values)
