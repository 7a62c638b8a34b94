"""Many models on the same images: their order, their ties, and each one's differences from a reference."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from ddicoco_bench.errors import InputError, some
from ddicoco_bench.scoring.metrics import GAP_METRICS
from ddicoco_bench.scoring.pairing import Paired, overall_p
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.estimates import ALPHA
from ddicoco_bench.stats.values import Difference, holm_adjusted


@dataclass(frozen=True)
class Standing:
    rank: int  # By overall AUC. Equal AUCs share a rank.
    ties_best: bool
    p_against_best: float  # Adjusted for every pair of models, as any pair could have held the best.


@dataclass(frozen=True)
class RankedModels:
    models: Mapping[str, Grades]  # In the order given.
    standings: dict[str, Standing]
    reference: str
    differences: dict[str, Paired]  # Each other model minus the reference, adjusted over the models.

    @classmethod
    def of(cls, models: Mapping[str, Grades], reference: str | None = None) -> Self:
        """The models must share one layout. The reference is the first, unless it is named."""
        reference = next(iter(models)) if reference is None else reference
        if reference not in models:
            raise InputError(f"The reference {reference!r} is none of the models: {some(models)}.")
        standings = _standings(models)
        differences = {
            name: Paired.between(result.model, models[reference].model, every_gap=False)
            for name, result in models.items()
            if name != reference
        }
        for metric in GAP_METRICS if differences else ():
            _adjust_over_models([paired.gaps_in(metric) for paired in differences.values()])
            _adjust_over_models([paired.changes[metric.key] for paired in differences.values()])
        return cls(models, standings, reference, differences)

    @property
    def first(self) -> Grades:
        """For what all the models share, such as their groups."""
        return next(iter(self.models.values()))


def _standings(models: Mapping[str, Grades]) -> dict[str, Standing]:
    aucs = {}
    for name, result in models.items():
        if (auc := result.groups[ALL].auc).value is None:
            raise InputError(f"{name} cannot be ranked: {auc.reason}.")
        aucs[name] = round(auc.value, 12)  # Equal AUCs must sort alike on every machine.
    order, best = sorted(aucs.values(), reverse=True), max(aucs, key=aucs.__getitem__)
    pairs = math.comb(len(models), 2)
    standings = {}
    for name, result in models.items():
        p = 1.0 if name == best else min(pairs * overall_p(models[best].model, result.model), 1.0)
        standings[name] = Standing(order.index(aucs[name]) + 1, p >= ALPHA, p)
    return standings


def _adjust_over_models[Tested: Difference](by_model: Sequence[dict[str, Tested]]) -> None:
    for key in by_model[0]:
        family = holm_adjusted({number: tests[key] for number, tests in enumerate(by_model)})
        for number, test in family.items():
            by_model[number][key] = test
