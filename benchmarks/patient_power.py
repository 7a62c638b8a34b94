"""Gaps in specificity where patients have many images: our test beside a jackknife over patients.

    python benchmarks/patient_power.py [REPEATS]

Each case is run with its gap, for power, and without it, for false gaps and a group's coverage.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ddicoco_bench.stats.intervals import gap_tests, limits
from ddicoco_bench.stats.rates import Rates, rate_group
from ddicoco_bench.stats.sample import Members, Sample


class Case(NamedTuple):
    patients: int
    images: int  # For each patient or, if they are uneven, on average.
    is_within: bool  # Whether each patient has images in both groups.
    rates: tuple[float, float]
    correlation: float  # Between a patient's scores.
    is_uneven: bool = False


CASES = [
    *(Case(100, 30, True, (0.8, 0.75), correlation) for correlation in (0, 0.2)),
    *(Case(100, 30, False, (0.8, 0.7), correlation) for correlation in (0.05, 0.2, 0.5)),
    Case(100, 30, False, (0.8, 0.7), 0.2, is_uneven=True),
    Case(24, 30, False, (0.8, 0.6), 0.2),
    Case(24, 30, False, (0.8, 0.4), 0.8),
    Case(12, 50, True, (0.8, 0.7), 0.2),
    Case(60, 20, False, (0.98, 0.92), 0.2),
    Case(60, 20, False, (0.98, 0.85), 0.7),
    Case(300, 3, False, (0.9, 0.8), 0.5, is_uneven=True),
]


def jackknife_finds(is_cleared, in_second, patients):
    totals = [np.bincount(patients, side) for side in (~in_second, in_second)]
    cleared = [np.bincount(patients, is_cleared & side) for side in (~in_second, in_second)]
    first, second = ((c.sum() - c) / (t.sum() - t) for c, t in zip(cleared, totals, strict=True))
    count = len(first)
    gap = is_cleared[~in_second].mean() - is_cleared[in_second].mean()
    return abs(gap) > stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * np.var(first - second))


def simulate(case, repeats, seed=0):
    rng = np.random.default_rng(seed)
    sizes = rng.geometric(1 / case.images, case.patients) if case.is_uneven else case.images
    patients = np.arange(case.patients).repeat(sizes)
    in_second = (np.arange(len(patients)) if case.is_within else patients) % 2 == 1
    sample = Sample(np.zeros(len(patients), bool), patients)
    groups = Rates([rate_group(sample, Members(side.nonzero()[0])) for side in (~in_second, in_second)])
    trials = []
    for _ in range(repeats):
        scores = np.sqrt(case.correlation) * rng.normal(size=case.patients)[patients]
        scores += np.sqrt(1 - case.correlation) * rng.normal(size=len(patients))
        without_gap, with_gap = (
            scores < ndtri(np.where(in_second, rate, case.rates[0])) for rate in case.rates
        )
        plain, unfair = groups.estimate([without_gap]), groups.estimate([with_gap])
        _, low, high = limits(plain)
        trials.append(
            {
                "coverage": np.mean((low <= case.rates[0]) & (case.rates[0] <= high)),
                "false gaps": gap_tests(plain, np.array([[1.0, -1.0]])).p[0] < 0.05,
                "power": gap_tests(unfair, np.array([[1.0, -1.0]])).p[0] < 0.05,
                "jackknife's false gaps": jackknife_finds(without_gap, in_second, patients),
                "jackknife's power": jackknife_finds(with_gap, in_second, patients),
            }
        )
    return 100 * pd.DataFrame(trials).mean()


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 2000
    rows = [{**case._asdict(), **simulate(case, repeats).round(1)} for case in CASES]
    print(pd.DataFrame(rows).to_string(index=False))
