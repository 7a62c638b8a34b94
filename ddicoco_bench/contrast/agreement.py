"""How well two labellings of the same images agree."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ddicoco_bench.benchmark.contrast_file import contrast_table, read_contrast
from ddicoco_bench.contrast.points import COLUMNS, read_labels
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.ids import ID_COLUMNS, id_keys, match_ids
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.stats.agreement import around, cohens_kappa, intraclass_correlation
from ddicoco_bench.stats.intervals import Z
from ddicoco_bench.stats.sample import Floats
from ddicoco_bench.stats.values import Interval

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

    @classmethod
    def of(cls, a: TableSource, b: TableSource) -> Self:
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
        return cls(
            n=n,
            unpaired=unpaired,
            formula=next(iter(formulas), "unstated"),
            icc=intraclass_correlation(x, y),
            bias=around(bias, critical * spread / n**0.5),
            lower_limit=around(bias - Z * spread, critical * limit_error),
            upper_limit=around(bias + Z * spread, critical * limit_error),
            kappa=cohens_kappa(high[0], high[1]),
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
