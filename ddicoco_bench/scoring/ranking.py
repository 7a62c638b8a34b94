"""Many models on the same images: their order, their ties, and each one's differences from a reference."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from ddicoco_bench.errors import InputError, some
from ddicoco_bench.scoring.comparison import overall_p, paired_estimates
from ddicoco_bench.scoring.model import METRICS, ScoredModel
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Gaps, Grades
from ddicoco_bench.stats.estimates import ALPHA
from ddicoco_bench.stats.intervals import holm
from ddicoco_bench.stats.values import Difference

Tested = TypeVar("Tested", bound=Difference)


@dataclass(frozen=True)
class Standing:
    rank: int  # By overall AUC. Equal AUCs share a rank.
    ties_best: bool
    p_against_best: float  # Adjusted for every pair of models, as any pair could have held the best.


@dataclass(frozen=True)
class Change(Gaps):
    """A model minus the reference. Each `p_holm` is adjusted over the models."""

    auc: Difference


@dataclass(frozen=True)
class Ranking:
    models: Mapping[str, Grades]  # In the order given.
    standings: dict[str, Standing]
    reference: str
    differences: dict[str, Change]  # For every other model.

    @property
    def first(self) -> Grades:
        """For what all the models share, such as their groups."""
        return next(iter(self.models.values()))


def rank_models(models: Mapping[str, Grades], reference: str | None = None) -> Ranking:
    """The models must share one layout. The reference is the first, unless it is named."""
    reference = next(iter(models)) if reference is None else reference
    if reference not in models:
        raise InputError(f"The reference {reference!r} is none of the models: {some(models)}.")
    others = {name: result.model for name, result in models.items() if name != reference}
    return Ranking(models, _standings(models), reference, _changes(others, models[reference].model))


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


def _changes(models: Mapping[str, ScoredModel], reference: ScoredModel) -> dict[str, Change]:
    layout = reference.layout
    plans = {key: plan for key, plan in layout.plan.gaps.items() if plan.kind in ("primary", "level")}
    paired = {name: paired_estimates(model, reference) for name, model in models.items()}
    aucs = _adjusted({name: layout.auc.differences(paired[name]["auc"], [ALL])[ALL] for name in models})
    changes = {name: Change({}, {}, {}, auc) for name, auc in aucs.items()}
    for metric in METRICS:
        gaps = {
            name: reference.measure(metric).gaps(paired[name][metric], plans, paired=True) for name in models
        }
        for key in plans:
            for name, gap in _adjusted({name: own[key] for name, own in gaps.items()}).items():
                changes[name].gaps_in(metric)[key] = gap
    return changes


def _adjusted(by_model: dict[str, Tested]) -> dict[str, Tested]:
    adjusted = holm({name: tested.p for name, tested in by_model.items() if tested.p is not None})
    return {name: replace(tested, p_holm=adjusted.get(name)) for name, tested in by_model.items()}
