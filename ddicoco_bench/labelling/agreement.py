"""How well two labellings of the same images agree."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import fdtri, stdtr, stdtrit

from ddicoco_bench.benchmark.contrast_file import contrast_table, read_contrast
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.ids import ID_COLUMNS, id_keys, match_ids
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.labelling.points import COLUMNS, read_labels
from ddicoco_bench.scoring.values import Interval
from ddicoco_bench.stats.intervals import Z, wilson_distance
from ddicoco_bench.stats.sample import Floats

MIN_IMAGES = 5


@dataclass(frozen=True)
class AgreementStatistics:
    """Differences are A minus B, and intervals are 95% ones."""

    n: int
    unpaired: int  # Images that only one of the two measured.
    formula: str
    icc: Interval  # Two-way random effects, absolute agreement, single rater.
    bias: Interval
    lower_limit: Interval
    upper_limit: Interval
    kappa: Interval
    same_group: float | None
    t: float | None
    p: float | None
    a: Floats = field(repr=False, compare=False)
    b: Floats = field(repr=False, compare=False)
    files: list[Path] = field(repr=False, compare=False)


def measure_agreement(a: TableSource, b: TableSource) -> AgreementStatistics:
    """Compare two contrast tables, or two points files, on the images that both measured."""
    (first, formula), (second, other_formula) = _read(a), _read(b)
    if len(formulas := {formula, other_formula} - {"unstated"}) > 1:
        raise InputError(
            f"One file is by the {formula} formula and the other by {other_formula}. Use one for both."
        )
    rows = match_ids(first["image_id"], second["image_id"])
    unpaired = len(first) + len(second) - 2 * int((rows >= 0).sum())
    first, second = first[rows >= 0], second.iloc[rows[rows >= 0]]
    if (n := len(first)) < MIN_IMAGES:
        raise InputError(f"Both files measure only {count(n, 'image')}; agreement needs {MIN_IMAGES}.")
    x, y = first["contrast"].to_numpy(), second["contrast"].to_numpy()
    bias, spread, critical = float(np.mean(x - y)), float(np.std(x - y, ddof=1)), stdtrit(n - 1, 0.975)
    limit_error = spread * np.sqrt(1 / n + Z**2 / (2 * (n - 1)))
    t = bias / spread * n**0.5 if spread > 1e-12 else None
    groups = np.array([first["contrast_group"], second["contrast_group"]])
    high = groups[:, (groups != "").all(axis=0)] == "high"
    return AgreementStatistics(
        n=n,
        unpaired=unpaired,
        formula=next(iter(formulas), "unstated"),
        icc=_icc(x, y),
        bias=_around(bias, critical * spread / n**0.5),
        lower_limit=_around(bias - Z * spread, critical * limit_error),
        upper_limit=_around(bias + Z * spread, critical * limit_error),
        kappa=_kappa(high[0], high[1]),
        same_group=float(np.mean(high[0] == high[1])) if high.size else None,
        t=t,
        p=None if t is None else float(2 * stdtr(n - 1, -abs(t))),
        a=x,
        b=y,
        files=[Path(source) for source in (a, b) if isinstance(source, str | os.PathLike)],
    )


def _read(source: TableSource) -> tuple[pd.DataFrame, str]:
    file = read_table(source, [*ID_COLUMNS, *COLUMNS, "contrast"])
    if file.find("x") and not file.find("contrast"):
        finished = {
            name: label
            for name, label in read_labels(file)[0].items()
            if not label.next_region and label.skipped is None
        }
        if not finished or not all(point.colour for label in finished.values() for point in label.points):
            raise InputError(f"{file.name} lacks colours. Run `ddicoco-bench contrast --points` on it first.")
        colours = np.array([label.colours() for label in finished.values()])
        return contrast_table(list(finished), colours[:, 0], colours[:, 1]), "wcag"
    values, measure = read_contrast(file)
    file.flag(id_keys(values["image_id"]).duplicated(keep=False), "a repeated id", file.require(*ID_COLUMNS))
    file.raise_faults()
    return values.dropna(subset="contrast"), measure.formula


def _around(value: float, half_width: float) -> Interval:
    return Interval(float(value), float(value - half_width), float(value + half_width))


def _icc(x: Floats, y: Floats) -> Interval:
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


def _kappa(x: np.ndarray, y: np.ndarray) -> Interval:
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
    down, up = wilson_distance(disagreement, np.array(size), np.array(Z), np.array([1, -1])) / by_chance
    return Interval(float(kappa), float(max(kappa - down, -1)), float(min(kappa + up, 1)))
