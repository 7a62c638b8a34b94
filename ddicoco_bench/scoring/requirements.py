"""Pass or fail: whether each estimate's whole interval lies on the right side of a limit."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.sources import as_list
from ddicoco_bench.scoring.keys import Keyed, differences_of, estimates_of, look_up, plain_key
from ddicoco_bench.scoring.measures import MIN_IMAGES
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
    requirements = []
    for text in given:
        if not (parts := _FORM.fullmatch(str(text).strip())):
            raise InputError(
                f"A requirement is like 'sensitivity/all>=0.85', with >= or <=, not {text!r}. In a shell, "
                "quote it."
            )
        keyed, limit = look_up(estimates, parts[1]), float(parts[3])
        status = _status(keyed.interval, limit, at_least=parts[2] == ">=")
        if status == "met" and (doubt := _doubt(models)):
            requirements.append(Requirement(parts[0], "undecided", keyed.interval, doubt))
        elif status == "undecided":
            overall = estimates[
                plain_key(f"{keyed.metric.key if keyed.metric else 'sensitivity'}/{ALL}")
            ].interval
            needed, reason = _images_needed(keyed, limit, overall, models)
            requirements.append(Requirement(parts[0], status, keyed.interval, reason, needed))
        else:
            requirements.append(Requirement(parts[0], status, keyed.interval))
    return requirements


def _status(estimate: Interval, limit: float, *, at_least: bool) -> Literal["met", "failed", "undecided"]:
    if estimate.low is None or estimate.high is None:
        return "undecided"
    worst, best = (
        (estimate.low - limit, estimate.high - limit)
        if at_least
        else (limit - estimate.high, limit - estimate.low)
    )
    return "met" if worst >= 0 else "failed" if best < 0 else "undecided"


def _doubt(models: Sequence[Grades]) -> str | None:
    if any(model.equals_labels for model in models):
        return "the scores equal the true labels"
    if (losses := models[0].losses) and losses.uneven:
        return "the groups lost different shares of their images"
    return None


def _images_needed(
    keyed: Keyed, limit: float, overall: Interval, models: Sequence[Grades]
) -> tuple[dict[str, dict[str, int]], str | None]:
    """If the estimate holds, and its interval narrows with the square root of the images."""
    result, estimate = models[0], keyed.interval
    if withheld := keyed.metric and next(
        filter(None, (m.model.withholds(keyed.metric) for m in models)), None
    ):
        return {}, withheld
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
        return {}, "it is too near the limit" + (
            ", or the runs differ too much" if result.covers_training_noise else ""
        )
    errors = keyed.metric and keyed.metric.concern and keyed.metric.concern.errors
    needed = {}
    for group, pattern in zip(groups, patterns, strict=True):
        wanted = {
            kind: max(math.ceil(growth * getattr(pattern, kind)), MIN_IMAGES)
            for kind in ([errors.total] if errors else CLASSES)
        }
        if more := {
            kind: images - getattr(group, kind)
            for kind, images in wanted.items()
            if images > getattr(group, kind)
        }:
            needed[group.key] = more
    return needed, None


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
