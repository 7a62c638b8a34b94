"""The estimates that a user picks for a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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
        keyed = look_up(estimates, key)
        values = [own[name].interval.value if (name := plain_key(key)) in own else None for own in by_run]
        known = np.array([] if None in values else values, float)
        mean = float(known.mean()) if len(known) else None
        picked[key] = Picked(
            keyed.title, keyed.interval, mean, float(known.std(ddof=1)) if len(known) > 1 else None
        )
    return picked
