"""Pass or fail: whether each estimate's whole interval lies on the right side of a limit."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.sources import as_list
from ddicoco_bench.scoring.keys import Keyed, differences_of, estimates_of, look_up
from ddicoco_bench.scoring.measures import MIN_IMAGES
from ddicoco_bench.scoring.metrics import SENSITIVITY
from ddicoco_bench.scoring.pairing import MetricPair
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.values import Interval

_FORM = re.compile(r"(.+?) *(>=|<=) *([-+]?(?:\d+\.?\d*|\.\d+)(?:e-?\d{1,2})?)")
CLASSES = ("malignant", "benign")


@dataclass(frozen=True)
class Requirement:
    text: str
    status: Literal["met", "failed", "undecided"]
    estimate: Interval
    reason: str | None = None  # Why more images alone would not decide it.
    # If it is undecided: about how many more images would decide it, by group and then by class.
    images_needed: dict[str, dict[str, int]] = field(default_factory=dict)


def judge(texts: str | Sequence[str], result: Grades, reference: Grades | None = None) -> list[Requirement]:
    """With a `reference`, each applies to the result minus that."""
    if not (given := as_list(texts or ())):
        return []
    models = [result, reference] if reference else [result]
    estimates = differences_of(result.model, reference.model) if reference else estimates_of(result)
    return [_judge_one(str(text).strip(), estimates, models) for text in given]


def _judge_one(text: str, estimates: Mapping[str, Keyed], models: Sequence[Grades]) -> Requirement:
    if not (parts := _FORM.fullmatch(text)):
        raise InputError(
            f"A requirement is like 'sensitivity/all>=0.85', with >= or <=, not {text!r}. In a shell, quote "
            "it."
        )
    keyed, limit = look_up(estimates, parts[1]), float(parts[3])
    status = _status(keyed.interval, limit, at_least=parts[2] == ">=")
    if status == "met" and (doubt := _doubt(models)):
        return Requirement(text, "undecided", keyed.interval, doubt)
    if status != "undecided":
        return Requirement(text, status, keyed.interval)
    metric = keyed.metric or SENSITIVITY
    if withheld := next(filter(None, (result.model.withholds(metric) for result in models)), None):
        return Requirement(text, status, keyed.interval, withheld)
    needed = _images_needed(keyed, limit, estimates[f"{metric.key}/{ALL}"].interval, models)
    if needed is None:
        runs = ", or the runs differ too much" if models[0].covers_training_noise else ""
        return Requirement(text, status, keyed.interval, f"it is too near the limit{runs}")
    return Requirement(text, status, keyed.interval, images_needed=needed)


def _status(estimate: Interval, limit: float, *, at_least: bool) -> Literal["met", "failed", "undecided"]:
    if estimate.low is None or estimate.high is None:
        return "undecided"
    if estimate.low >= limit if at_least else estimate.high <= limit:
        return "met"
    is_wholly_beyond = estimate.high < limit if at_least else estimate.low > limit
    return "failed" if is_wholly_beyond else "undecided"


def _doubt(models: Sequence[Grades]) -> str | None:
    if any(model.equals_labels for model in models):
        return "the scores equal the true labels"
    if (losses := models[0].losses) and losses.uneven:
        return "the groups lost different shares of their images"
    return None


def _images_needed(
    keyed: Keyed, limit: float, overall: Interval, models: Sequence[Grades]
) -> dict[str, dict[str, int]] | None:
    """If the estimate holds, and its interval narrows with the square root of the images."""
    result, estimate = models[0], keyed.interval
    # A reweighted group has the levels of the plain one that it is made from.
    levels = [result.layout.plan.groups[key].levels for key in (*keyed.plus, *keyed.minus)]
    groups = [group for group in result.groups.values() if group.levels in levels]
    if estimate.value is not None:
        growth = _growth(estimate, estimate.value, limit, _training_share(keyed, models))
        patterns = groups
    else:
        # A group that is too small to score is taken to be like all the images, and to have no gap.
        growth = len(groups) * _growth(overall, 0.0 if keyed.minus else overall.value or 0, limit, 0)
        patterns = [result.groups[ALL]] * len(groups)
    if math.isinf(growth):
        return None
    errors = keyed.metric and keyed.metric.concern and keyed.metric.concern.errors
    needed: dict[str, dict[str, int]] = {}
    for group, pattern in zip(groups, patterns, strict=True):
        for kind in [errors.total] if errors else CLASSES:
            wanted = max(math.ceil(growth * getattr(pattern, kind)), MIN_IMAGES)
            if (more := wanted - getattr(group, kind)) > 0:
                needed.setdefault(group.key, {})[kind] = more
    return needed


def _growth(spread: Interval, value: float, limit: float, training_share: float) -> float:
    """How many times the images make an interval like `spread`, around `value`, stop short of the limit."""
    if spread.value is None or spread.low is None or spread.high is None:
        return 0.0
    reach = spread.value - spread.low if value > limit else spread.high - spread.value
    room = (value - limit) ** 2 - training_share * reach**2
    return (1 - training_share) * reach**2 / room if room > 1e-12 else math.inf


def _training_share(keyed: Keyed, models: Sequence[Grades]) -> float:
    if keyed.metric is None or keyed.plus[0] not in models[0].model.measure(keyed.metric).index:
        return 0.0
    first, metric = models[0].model, keyed.metric
    estimates = (
        MetricPair(first, models[1].model, metric).estimates if models[1:] else first.estimates(metric)
    )
    return first.measure(metric).training_share(estimates, keyed.plus, keyed.minus)
