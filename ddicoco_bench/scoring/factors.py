"""What a result says of each factor as a whole."""

from dataclasses import dataclass

from ddicoco_bench.benchmark.grouping import Grouping
from ddicoco_bench.scoring.diagnoses import LeadingDiagnosis, leading_diagnosis
from ddicoco_bench.scoring.metrics import CONCERNS
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import group_key


@dataclass(frozen=True)
class FactorResult:
    name: str
    is_primary: bool
    restates: str | None
    groups: dict[str, str]  # Each group's key, and its words for a sentence.
    preposition: str
    gap: tuple[str, str] | None  # The keys of the two groups, if the factor has one gap.
    difference: str  # That gap in words.
    reference: str | None  # Otherwise, the key of the group that the others are set against.
    banding: str | None
    left_out: int  # Scored images that are in none of the groups.
    left_out_malignant: int
    left_out_of: dict[str, int]  # For a primary factor: how many of each other primary factor's groups.
    any_difference: dict[str, float | None]  # By metric: the p-value that the groups are all alike.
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
        difference=factor.difference,
        reference=plan.references.get(factor.key),
        banding=factor.banding,
        left_out=int(is_left_out.sum()),
        left_out_malignant=int(model.layout.sample.labels[is_left_out].sum()),
        left_out_of={
            key: int(is_left_out[plan.groups[key].members.rows].sum())
            for key in model.layout.primary_groups
            if factor.is_primary and key not in keys
        },
        any_difference={
            metric.key: model.measure(metric).any_difference(model.estimates(metric), keys)
            for metric in CONCERNS
            if not factor.gap
        },
        leading_diagnosis=leading_diagnosis(model, gap) if gap else None,
    )
