"""The further statistics that a report shows: curves, AUC along the contrast scale, and diagnoses."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.factors import CONTRAST
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.measures import MIN_IMAGES, auc_measure, rate_measure
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import GroupPlan
from ddicoco_bench.stats.auc import roc_curve
from ddicoco_bench.stats.sample import Flags, Floats, Members
from ddicoco_bench.stats.trend import Trend
from ddicoco_bench.stats.values import Difference, Interval

FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
BANDS = 5
HISTOGRAM_BINS = 20
MAX_DIAGNOSES = 25


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    auc: Interval


@dataclass(frozen=True)
class Diagnosis:
    name: str
    malignant: bool
    n: int
    correct: Interval  # At the result's threshold.
    auc: Interval  # Against all images of the other class.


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
        self._band_aucs = auc_measure(sample, _numbered(bands))

        self._diagnoses = _diagnoses(layout)
        beside_other_class = [own | (sample.labels != malignant) for _, malignant, own in self._diagnoses]
        self._diagnosis_aucs = auc_measure(sample, _numbered(beside_other_class))
        alone = _numbered([own for _, _, own in self._diagnoses])
        self._diagnosis_rates = rate_measure(sample, alone, layout.judged, "such")

    def trend(self, model: ScoredModel) -> Difference | None:
        if self._trend is None:
            return None
        if not self._trend.is_measurable:
            return Difference(reason="too few images, or too few distinct contrasts")
        value, low, high, p, detectable = np.ravel(self._trend.test(model.runs)).tolist()
        return Difference(value, low, high, p=p, detectable=detectable, n=self._trend.images)

    def details(self, model: ScoredModel) -> Details:
        band_aucs, aucs = (
            measure.intervals(measure.estimator.estimate(model.rankings)).values()
            for measure in (self._band_aucs, self._diagnosis_aucs)
        )
        rates = self._diagnosis_rates.intervals(self._diagnosis_rates.estimator.estimate(model.is_right))
        return Details(
            self._roc_curves(model),
            [Band(*span, auc) for span, auc in zip(self._spans, band_aucs, strict=True)],
            self._histogram,
            [
                Diagnosis(name, malignant, int(own.sum()), rate, auc)
                for (name, malignant, own), rate, auc in zip(
                    self._diagnoses, rates.values(), aucs, strict=True
                )
            ],
            self._run_aucs(model),
        )

    def _run_aucs(self, model: ScoredModel) -> dict[str, list[float]]:
        if (each_run := model.estimates["auc"].each_run) is None:
            return {}
        index, groups = self._layout.auc.index, self._layout.plan.groups
        return {key: each_run[:, at].tolist() for key, at in index.items() if groups[key].is_reported}

    def _roc_curves(self, model: ScoredModel) -> dict[str, list[float]]:
        measure, curves = self._layout.auc, {}
        for key in self._layout.primary_groups:
            if key in measure.index:
                group = measure.estimator.groups[measure.index[key]]
                each_run = [roc_curve(group, scores, FALSE_POSITIVE_RATES) for scores in model.runs]
                curves[key] = np.mean(each_run, axis=0).round(4).tolist()
        return curves


def _numbered(groups: list[Flags]) -> dict[str, GroupPlan]:
    return {str(n): GroupPlan("", {}, Members(own.nonzero()[0])) for n, own in enumerate(groups)}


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


def _diagnoses(layout: Layout) -> list[tuple[str, bool, Flags]]:
    """The commonest diagnoses of each class, then its other images: name, class and images."""
    if not layout.diagnosis_names:
        return []
    labels = layout.sample.labels
    sizes = (
        pd.DataFrame({"label": labels, "code": layout.diagnoses})
        .query("code >= 0")
        .groupby(["label", "code"])
        .size()
    )
    common = sizes[sizes >= MIN_IMAGES].nlargest(MAX_DIAGNOSES).index.tolist()
    found = []
    for malignant in (True, False):
        rest = labels == malignant
        for code in (code for label, code in common if label == malignant):
            own = rest & (layout.diagnoses == code)
            found.append((layout.diagnosis_names[code], malignant, own))
            rest = rest & ~own
        if rest.any():
            found.append(("(all others)", malignant, rest))
    return found
