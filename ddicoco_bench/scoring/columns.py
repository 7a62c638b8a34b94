"""The estimates that a user picks for a table."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ddicoco_bench.scoring.keys import estimates_of, look_up, plain_key
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.values import Interval


@dataclass(frozen=True)
class Picked:
    """`mean` and `deviation` are over the runs or splits, each scored alone, if that was asked for."""

    title: str
    estimate: Interval
    mean: float | None = None
    deviation: float | None = None


def pick(result: Grades, keys: Sequence[str], *, deviation: bool) -> dict[str, Picked]:
    model, estimates = result.model, estimates_of(result)
    runs = model.predictions.each_run(model.layout.scored) if deviation else []
    by_run = [
        estimates_of(Grades.of(run, model.options, None if result.splits else result.layout)) for run in runs
    ]
    picked = {}
    for key in keys:
        keyed, name = look_up(estimates, key), plain_key(key)
        values = [own[name].interval.value if name in own else None for own in by_run]
        picked[key] = Picked(keyed.title, keyed.interval, *_mean_and_deviation(values))
    return picked


def _mean_and_deviation(values: list[float | None]) -> tuple[float | None, float | None]:
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return None, None
    return statistics.fmean(known), statistics.stdev(known) if len(known) > 1 else None
