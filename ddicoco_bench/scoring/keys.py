"""Every estimate under one flat key, for loggers, requirements and a table's columns."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches

from ddicoco_bench.errors import InputError
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.metrics import AUC, FAIRNESS_NAMES, METRICS, Metric
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.pairing import MetricPair
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.values import Interval


@dataclass(frozen=True)
class Keyed:
    """An estimate for the groups `plus`, less the groups `minus`. Only a metric's own has `metric`."""

    interval: Interval
    title: str
    metric: Metric | None
    plus: tuple[str, ...]
    minus: tuple[str, ...] = ()


def estimates_of(result: Grades) -> dict[str, Keyed]:
    model = result.model
    found = _of_metrics(model.layout, lambda metric: (model.intervals(metric), model.gaps(metric)))
    if worst := result.worst_group:
        found["auc/worst_group"] = Keyed(
            worst.auc, f"{AUC.name}, worst group", None, tuple(model.layout.primary_groups)
        )
    for key, group in result.calibration.groups.items() if result.calibration else ():
        found[f"brier/{key}"] = Keyed(group.brier, f"Brier score, {result.groups[key].name}", None, (key,))
    for key, odds in result.fairness["equalised_odds"].items():
        plan = model.layout.plan.gaps[key]
        found[f"equalised_odds/{key}"] = Keyed(
            odds, f"Equalised odds, {plan.name}", None, plan.plus, plan.minus
        )
    return {plain_key(key): each for key, each in found.items()}


def differences_of(a: ScoredModel, b: ScoredModel) -> dict[str, Keyed]:
    """A minus B, for every key that has a paired test."""

    def paired(metric: Metric) -> tuple[Mapping[str, Interval], Mapping[str, Interval]]:
        pair = MetricPair(a, b, metric)
        return pair.changes(), pair.gaps()

    return {plain_key(key): each for key, each in _of_metrics(a.layout, paired).items()}


def look_up(estimates: Mapping[str, Keyed], key: str) -> Keyed:
    """A key may also be spelled as in JSON, such as `auc/skin_tone=V-VI`."""
    if (found := estimates.get(plain_key(key.strip()))) is None:
        nearest = ", ".join(get_close_matches(key, estimates, 4, cutoff=0))
        raise InputError(f"There is no estimate {key!r} here. The nearest keys are {nearest}.")
    return found


def plain_key(key: str) -> str:
    """MLflow allows the fewest signs in a name."""
    return re.sub(r"[^\w./-]", "_", key.replace("<", "under_").replace("+", "_up"))


def _of_metrics(
    layout: Layout, values_of: Callable[[Metric], tuple[Mapping[str, Interval], Mapping[str, Interval]]]
) -> dict[str, Keyed]:
    found = {}
    for metric in METRICS:
        by_group, by_gap = values_of(metric)
        for key, group in layout.plan.reported_groups.items():
            found[f"{metric.key}/{key}"] = Keyed(
                by_group[key], f"{metric.name}, {group.name}", metric, (key,)
            )
        for key, gap in by_gap.items():
            plan = layout.plan.gaps[key]
            found[f"{metric.key}_gap/{key}"] = Keyed(
                gap, f"Gap in {metric.name}, {plan.name}", metric, plan.plus, plan.minus
            )
    for name, metric in FAIRNESS_NAMES.items():
        for key, plan in layout.plan.main_gaps.items():
            title = f"{name.replace('_', ' ')}, {plan.name}"
            found[f"{name}/{key}"] = replace(found[f"{metric.key}_gap/{key}"], title=title)
    return found
