"""What a result says of each factor as a whole."""

from dataclasses import dataclass

import numpy as np

from ddicoco_bench.benchmark.grouping import Grouping
from ddicoco_bench.scoring.model import METRICS, Metric, ScoredModel
from ddicoco_bench.scoring.plan import group_key

MIN_EXTRA_MISSES = 3


@dataclass(frozen=True)
class LeadingDiagnosis:
    """The diagnosis that holds most of the extra misses, in the group of a gap that has more of them."""

    name: str
    missed: float
    malignant: int


@dataclass(frozen=True)
class FactorResult:
    name: str
    is_primary: bool
    restates: str | None
    groups: dict[str, str]  # Each group's key, and its words for a sentence.
    preposition: str
    gap: tuple[str, str] | None  # The keys of the two groups, if the factor has one gap.
    reference: str | None  # Otherwise, the key of the group that the others are set against.
    banding: str | None
    left_out: int  # Scored images that are in none of the groups.
    left_out_malignant: int
    left_out_of: dict[str, int]  # For a primary factor: how many of each other primary factor's groups.
    any_difference: dict[Metric, float | None]  # The p-value that the groups are all alike.
    leading_diagnosis: LeadingDiagnosis | None


def factor_result(model: ScoredModel, grouping: Grouping) -> FactorResult:
    factor, plan = grouping.factor, model.layout.plan
    keys, own_gap = plan.level_keys(factor), plan.gaps.get(factor.key)
    gap = (own_gap.plus[0], own_gap.minus[0]) if own_gap else None
    phrases = {group_key({factor.key: level.value}): level.phrase for level in factor.levels}
    is_left_out = grouping.codes < 0
    return FactorResult(
        name=factor.name,
        is_primary=factor.is_primary,
        restates=factor.restates,
        groups={key: phrases[key] for key in keys},
        preposition=factor.preposition,
        gap=gap,
        reference=plan.references.get(factor.key),
        banding=factor.banding,
        left_out=int(is_left_out.sum()),
        left_out_malignant=int(model.layout.sample.labels[is_left_out].sum()),
        left_out_of={
            key: int(is_left_out[plan.groups[key].members.rows].sum())
            for key in model.layout.primary_groups
            if factor.is_primary and key not in keys
        },
        any_difference={}
        if factor.gap
        else {
            metric: model.measure(metric).any_difference(model.estimates[metric], keys) for metric in METRICS
        },
        leading_diagnosis=_leading_diagnosis(model, gap) if gap else None,
    )


def _leading_diagnosis(model: ScoredModel, gap: tuple[str, str]) -> LeadingDiagnosis | None:
    """Extra misses are those beyond the other group's rate. This describes the images, and tests nothing."""
    layout = model.layout
    cancers = [layout.plan.groups[key].members.among(layout.sample.labels).rows for key in gap]
    if not (layout.diagnosis_names and all(map(len, cancers))):
        return None
    better, worse = sorted(cancers, key=lambda rows: model.errors[rows].mean())
    diagnoses = layout.diagnoses[worse] + 1  # Now 0 is unknown.
    images, missed = np.bincount(diagnoses), np.bincount(diagnoses, model.errors[worse])
    extra = missed - images * model.errors[better].mean()
    leader = int(extra.argmax())
    # Merely being the commonest diagnosis does not count: it must be missed more often than the rest.
    stands_out = missed[leader] > images[leader] * missed.sum() / images.sum() + 1e-9
    if leader and stands_out and extra.sum() >= MIN_EXTRA_MISSES and extra[leader] > extra.sum() / 2:
        return LeadingDiagnosis(
            layout.diagnosis_names[leader - 1], float(missed[leader]), int(images[leader])
        )
    return None
