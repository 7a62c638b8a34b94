"""The images that have no score: whose they are, and whether some groups lost more than others."""

from dataclasses import dataclass

import numpy as np

from ddicoco_bench.benchmark.factors import Factor
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.metrics import SENSITIVITY, SPECIFICITY
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.stats.estimates import ALPHA
from ddicoco_bench.stats.sample import Flags


@dataclass(frozen=True)
class Loss:
    """`n` and `malignant` count the group in the whole benchmark."""

    name: str
    missing: int
    n: int
    missing_malignant: int
    malignant: int


@dataclass(frozen=True)
class Losses:
    groups: dict[str, Loss]
    uneven: list[str]  # The factors whose groups are shown to lose different shares of a class.


def find_losses(layout: Layout) -> Losses | None:
    if layout.scored.all():
        return None
    whole = Layout(layout.benchmark, np.ones_like(layout.scored), layout.options, by_fold=False)
    is_missing, labels = ~layout.scored[whole.rows], whole.sample.labels
    groups = {}
    for key in (ALL, *whole.primary_groups):
        name, rows = whole.plan.groups[key].name, whole.plan.groups[key].members.rows
        lost = rows[is_missing[rows]]
        groups[key] = Loss(name, len(lost), len(rows), int(labels[lost].sum()), int(labels[rows].sum()))
    # Folds are drawn before any score, so a fold that is not yet trained selects no images.
    folds = whole.table["fold"].to_numpy()
    is_whole_folds = not np.isin(folds[is_missing], folds[~is_missing]).any()
    factors = [] if is_whole_folds else [grouping.factor for grouping in whole.groupings]
    return Losses(groups, [factor.key for factor in factors if _is_uneven(whole, factor, is_missing)])


def _is_uneven(whole: Layout, factor: Factor, is_missing: Flags) -> bool:
    """Being missing is tested as being called wrongly is: among the cancers, and among the rest."""
    keys, gap = whole.plan.level_keys(factor), whole.plan.gaps.get(factor.key)
    for measure in map(whole.measure, (SENSITIVITY, SPECIFICITY)):
        shares = measure.estimator.estimate([is_missing])
        p = measure.gaps(shares, {"": gap})[""].p if gap else measure.any_difference(shares, keys)
        if p is not None and p < ALPHA / 2:
            return True
    return False
