"""The further statistics that a report shows: curves, and the AUC along the contrast scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.factors import CONTRAST
from ddicoco_bench.scoring.diagnoses import Diagnosis
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.measures import auc_measure
from ddicoco_bench.scoring.metrics import AUC
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import numbered_groups
from ddicoco_bench.stats.auc import roc_curve
from ddicoco_bench.stats.sample import Flags, Floats
from ddicoco_bench.stats.trend import Trend
from ddicoco_bench.stats.values import Difference, Interval

FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
BANDS = 5
HISTOGRAM_BINS = 20


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    auc: Interval


@dataclass(frozen=True)
class Histogram:
    edges: list[float]
    by_class: dict[str, list[int]]
    by_group: dict[str, list[int]]  # For the groups of the other primary factors.


@dataclass(frozen=True)
class Details:
    roc: dict[str, list[float]]  # Sensitivity at 201 false-positive rates from 0 to 1: the runs' mean.
    bands: list[Band]
    contrast_histogram: Histogram | None
    diagnoses: list[Diagnosis]
    run_aucs: dict[str, list[float]]  # Each run's own AUC in each group, if there are several.


class DetailLayout:
    """As `Layout`, for the details."""

    def __init__(self, layout: Layout) -> None:
        self._layout, sample = layout, layout.sample
        contrast = _grouped_contrast(layout.table)
        self._trend = None if np.isnan(contrast).all() else Trend(sample, contrast)
        self._histogram = _histogram(layout, contrast)
        bands = _bands(contrast)
        self._spans = [(float(contrast[band].min()), float(contrast[band].max())) for band in bands]
        self._band_aucs = auc_measure(sample, numbered_groups(bands))

    def trend(self, model: ScoredModel) -> Difference | None:
        if self._trend is None:
            return None
        if not self._trend.is_measurable:
            return Difference(reason="too few images, or too few distinct contrasts")
        value, low, high, p, detectable = np.ravel(self._trend.test(model.runs)).tolist()
        return Difference(value, low, high, p=p, detectable=detectable, n=self._trend.images)

    def details(self, model: ScoredModel, diagnoses: list[Diagnosis]) -> Details:
        aucs = self._band_aucs.intervals(self._band_aucs.estimator.estimate(model.outcomes.rankings))
        bands = [Band(*span, auc) for span, auc in zip(self._spans, aucs.values(), strict=True)]
        return Details(self._roc_curves(model), bands, self._histogram, diagnoses, self._run_aucs(model))

    def _run_aucs(self, model: ScoredModel) -> dict[str, list[float]]:
        if (each_run := model.estimates(AUC).each_run) is None:
            return {}
        index, groups = self._layout.measure(AUC).index, self._layout.plan.groups
        return {key: each_run[:, at].tolist() for key, at in index.items() if groups[key].is_reported}

    def _roc_curves(self, model: ScoredModel) -> dict[str, list[float]]:
        measure, curves = self._layout.measure(AUC), {}
        for key in self._layout.primary_groups:
            if key in measure.index:
                group = measure.estimator.groups[measure.index[key]]
                each_run = [roc_curve(group, scores, FALSE_POSITIVE_RATES) for scores in model.runs]
                curves[key] = np.mean(each_run, axis=0).round(4).tolist()
        return curves


def _grouped_contrast(table: pd.DataFrame) -> Floats:
    """NaN for an image in no contrast group: DDI-CoCo's authors left out those whose score is faulty."""
    if "contrast" not in table or CONTRAST.column not in table:
        return np.full(len(table), np.nan)
    return table["contrast"].where(table[CONTRAST.column] != "").to_numpy(float)


def _bands(contrast: Floats) -> list[Flags]:
    known = contrast[~np.isnan(contrast)]
    if not (len(known) and np.ptp(known)):
        return []
    band = pd.qcut(contrast, BANDS, labels=False, duplicates="drop")
    return [own for number in range(BANDS) if (own := band == number).any()]


def _histogram(layout: Layout, contrast: Floats) -> Histogram | None:
    if np.isnan(contrast).all():
        return None
    edges = np.histogram_bin_edges(contrast[~np.isnan(contrast)], HISTOGRAM_BINS)

    def counts(rows: np.ndarray) -> list[int]:
        return np.histogram(contrast[rows], HISTOGRAM_BINS, (edges[0], edges[-1]))[0].tolist()

    groups, labels = layout.plan.groups, layout.sample.labels
    others = [key for key in layout.primary_groups if CONTRAST.key not in groups[key].levels]
    by_class = {"benign": counts(~labels), "malignant": counts(labels)}
    return Histogram(edges.tolist(), by_class, {key: counts(groups[key].members.rows) for key in others})
