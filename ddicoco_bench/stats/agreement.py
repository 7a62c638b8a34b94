"""How well two measurements of the same things agree."""

import numpy as np
from scipy.special import fdtri

from ddicoco_bench.stats.intervals import Z, wilson_distance
from ddicoco_bench.stats.sample import Floats
from ddicoco_bench.stats.values import Interval


def around(value: float, half_width: float) -> Interval:
    return Interval(float(value), float(value - half_width), float(value + half_width))


def intraclass_correlation(x: Floats, y: Floats) -> Interval:
    """ICC(2,1), with McGraw and Wong's interval."""
    n = len(x)
    images, raters, error = np.var(x + y, ddof=1) / 2, n * np.mean(x - y) ** 2 / 2, np.var(x - y, ddof=1) / 2
    if images + error < 1e-24:
        return Interval(reason="every image has the same contrast")
    icc = float((images - error) / (images + error + 2 * (raters - error) / n))
    if icc > 1 - 1e-12:
        return Interval(1.0, 1.0, 1.0)
    rater_part, error_part = 2 * icc * raters, (n + (n - 2) * icc) * error
    freedom = (rater_part + error_part) ** 2 / (rater_part**2 + error_part**2 / (n - 1))
    rest = 2 * raters + (n - 2) * error
    low, high = (
        n * (images - f * error) / (f * rest + n * images) for f in fdtri(n - 1, freedom, [0.975, 0.025])
    )
    return Interval(icc, float(low), float(high)) if np.isfinite(low + high) else Interval(icc, -1.0, 1.0)


def cohens_kappa(x: np.ndarray, y: np.ndarray) -> Interval:
    """Cohen's kappa, which is 1 - disagreement / that expected by chance.

    Its interval is Wilson's for the disagreement, at the sample size that gives Fleiss, Cohen and
    Everitt's variance. Their own symmetric interval covers too little when disagreements are few.
    """
    if not len(x) or (by_chance := x.mean() * (1 - y.mean()) + (1 - x.mean()) * y.mean()) == 0:
        return Interval(reason="the images do not fall in two groups")
    disagreement = np.mean(x != y)
    kappa = 1 - disagreement / by_chance
    expected = np.where(x, y.mean(), 1 - y.mean()) + np.where(y, x.mean(), 1 - x.mean())
    variance = np.var((x == y) - (1 - kappa) * expected) / len(x)
    size = disagreement * (1 - disagreement) / variance if variance > 1e-20 else len(x)
    down, up = wilson_distance(disagreement, np.array(size), np.array(Z), np.array([1.0, -1.0])) / by_chance
    return Interval(float(kappa), float(max(kappa - down, -1)), float(min(kappa + up, 1)))
