"""Estimates as results hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtri

from ddicoco_bench.stats.estimates import ALPHA


@dataclass(frozen=True)
class Interval:
    """A value with its 95% limits; or None for all three, and the reason."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    number_format: ClassVar[str] = ".3f"

    def widened_to(self, other: Interval) -> Self:
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return self
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))

    @property
    def texts(self) -> list[str]:
        """The value and its limits, as they are printed."""
        return [format(number, self.number_format) for number in (self.value, self.low, self.high)]

    def __str__(self) -> str:
        return "n/a" if self.value is None else "{} ({} to {})".format(*self.texts)


@dataclass(frozen=True)
class Difference(Interval):
    """A signed difference. `p` is below 0.05 exactly when the interval leaves out zero."""

    p: float | None = None
    p_holm: float | None = None  # Adjusted over its family of tests, if it has one.
    detectable: float | None = None  # The smallest true difference found with 80% power.
    n: int = 0
    number_format: ClassVar[str] = "+.3f"

    @property
    def is_shown(self) -> bool:
        """Whether the test finds a difference, after any adjustment."""
        p = self.p if self.p_holm is None else self.p_holm
        return p is not None and p < ALPHA

    def named(self, name: str, kind: str) -> Gap:
        numbers = (self.value, self.low, self.high, self.reason, self.p, self.p_holm, self.detectable, self.n)
        return Gap(*numbers, name=name, kind=kind)

    @property
    def direction(self) -> int:
        """1 or -1 if it is shown, and otherwise 0."""
        return 0 if not (self.is_shown and self.value) else 1 if self.value > 0 else -1


@dataclass(frozen=True)
class Gap(Difference):
    """A difference between groups of images."""

    name: str = ""
    kind: str = ""
    factor: str = ""
    images_needed: int | None = None  # For a primary gap: the size of a like benchmark that detects 0.05.


def holm_adjusted[Key, Tested: Difference](family: Mapping[Key, Tested]) -> dict[Key, Tested]:
    """With `p_holm` set, for those that could be tested."""
    p_values = {key: test.p for key, test in family.items() if test.p is not None}
    adjusted, highest = dict(family), 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = min(max(highest, p_values[key] * (len(p_values) - rank)), 1.0)
        adjusted[key] = replace(family[key], p_holm=highest)
    return adjusted


def largest_size(differences: Sequence[Difference]) -> Interval:
    """The largest of some differences, whatever their signs.

    Any of them could pass the truth by chance, so the lower limit shares its error rate among them.
    """
    if reason := next((each.reason for each in differences if each.value is None), None):
        return Interval(reason=reason)
    values, lows, highs = np.array([(each.value, each.low, each.high) for each in differences], float).T
    towards_zero = np.where(values > 0, values - lows, highs - values)
    widening = ndtri(ALPHA / 2 / len(differences)) / ndtri(ALPHA / 2)
    least = max(float(np.max(np.abs(values) - widening * towards_zero)), 0.0)
    return Interval(float(np.abs(values).max()), least, float(np.maximum(-lows, highs).max()))
