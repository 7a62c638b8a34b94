"""A model's figures by diagnosis, and the diagnoses that its misses fall on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.measures import MIN_IMAGES, Measure, auc_measure, rate_measure
from ddicoco_bench.scoring.metrics import SENSITIVITY, SPECIFICITY
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import GapPlan, numbered_groups
from ddicoco_bench.stats.sample import Flags
from ddicoco_bench.stats.values import Gap, Interval

MAX_DIAGNOSES = 25
OTHERS = "(all others)"
COMMON_SHARE = 0.05  # Of the cancers.
FAR_MORE = 2  # Times the other cancers' share of misses.
MIN_EXTRA_MISSES = 3


@dataclass(frozen=True)
class Diagnosis:
    name: str
    malignant: bool
    n: int
    correct: Interval  # At the result's threshold.
    auc: Interval  # Against all images of the other class.


@dataclass(frozen=True)
class MissedDiagnosis:
    """A common cancer that is shown to be missed far more than the other cancers."""

    name: str
    missed: float
    malignant: int
    others_missed: float
    others: int
    gap: Gap  # In sensitivity. It is adjusted over the common cancers.


@dataclass(frozen=True)
class LeadingDiagnosis:
    """The diagnosis that holds most of the extra misses, in the group of a gap that has more of them."""

    name: str
    missed: float
    malignant: int
    other_group_missed: float


class DiagnosisLayout:
    """As `Layout`, for the diagnoses."""

    def __init__(self, layout: Layout) -> None:
        sample, labels = layout.sample, layout.sample.labels
        self._layout, self._labels, self._listed = layout, labels, _commonest(layout)
        self._common = {
            name: own
            for name, malignant, own in self._listed
            if malignant and name != OTHERS and own.sum() >= COMMON_SHARE * labels.sum()
        }
        sides = numbered_groups([side for own in self._common.values() for side in (own, labels & ~own)])
        self._against_others = rate_measure(sample, sides, labels, "malignant")
        own_keys, other_keys = list(sides)[::2], list(sides)[1::2]
        self._gaps = {
            name: GapPlan(name, "level", "diagnosis", (own,), (others,), family="common cancers")
            for name, own, others in zip(self._common, own_keys, other_keys, strict=True)
        }

    @cached_property
    def _aucs(self) -> Measure:
        beside_other_class = [own | (self._labels != malignant) for _, malignant, own in self._listed]
        return auc_measure(self._layout.sample, numbered_groups(beside_other_class))

    @cached_property
    def _rates(self) -> Measure:
        alone = numbered_groups([own for _, _, own in self._listed])
        return rate_measure(self._layout.sample, alone, self._layout.judged, "such")

    def diagnoses(self, model: ScoredModel) -> list[Diagnosis]:
        aucs = self._aucs.intervals(self._aucs.estimator.estimate(model.outcomes.rankings)).values()
        rates = self._rates.intervals(self._rates.estimator.estimate(model.outcomes.is_right)).values()
        reasons = {True: model.withholds(SENSITIVITY), False: model.withholds(SPECIFICITY)}
        return [
            Diagnosis(
                name,
                malignant,
                int(own.sum()),
                Interval(reason=why) if (why := reasons[malignant]) else rate,
                auc,
            )
            for (name, malignant, own), rate, auc in zip(self._listed, rates, aucs, strict=True)
        ]

    def most_missed(self, model: ScoredModel) -> MissedDiagnosis | None:
        measure, found = self._against_others, []
        gaps = measure.gaps(measure.estimator.estimate(model.outcomes.is_right), self._gaps)
        for name, own in self._common.items():
            others = self._labels & ~own
            if (
                gaps[name].direction < 0
                and model.errors[own].mean() >= FAR_MORE * model.errors[others].mean()
            ):
                missed, others_missed = model.errors_among(own), model.errors_among(others)
                found.append(
                    MissedDiagnosis(
                        name, missed, int(own.sum()), others_missed, int(others.sum()), gaps[name]
                    )
                )
        return max(found, key=lambda diagnosis: diagnosis.missed, default=None)


def leading_diagnosis(model: ScoredModel, gap: tuple[str, str]) -> LeadingDiagnosis | None:
    """This describes the images, and tests nothing.

    A diagnosis's extra misses are its misses in the worse group, less its misses in the better group
    brought to the same number of cancers. Over the diagnoses, they add up to the whole gap.
    """
    layout = model.layout
    cancers = [layout.plan.groups[key].members.among(layout.sample.labels).rows for key in gap]
    if not (layout.diagnosis_names and all(map(len, cancers))):
        return None
    better, worse = sorted(cancers, key=lambda rows: model.errors[rows].mean())

    def by_diagnosis(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The misses and the images. Place 0 is for an unknown diagnosis."""
        places, size = layout.diagnoses[rows] + 1, len(layout.diagnosis_names) + 1
        return np.bincount(places, model.errors[rows], size), np.bincount(places, minlength=size)

    (missed, images), (other_missed, _) = by_diagnosis(worse), by_diagnosis(better)
    extra = missed - other_missed * len(worse) / len(better)
    leader = int(extra.argmax())
    # Merely being the commonest diagnosis does not count: it must hold more than its share.
    least_share = max(0.5, images[leader] / len(worse)) + 1e-9
    if not (leader and extra.sum() >= MIN_EXTRA_MISSES and extra[leader] > least_share * extra.sum()):
        return None
    return LeadingDiagnosis(
        layout.diagnosis_names[leader - 1],
        float(missed[leader]),
        int(images[leader]),
        float(other_missed[leader]),
    )


def _commonest(layout: Layout) -> list[tuple[str, bool, Flags]]:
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
            found.append((OTHERS, malignant, rest))
    return found
