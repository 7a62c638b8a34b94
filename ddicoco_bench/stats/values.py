"""Estimates as results hold them."""

from dataclasses import dataclass

from ddicoco_bench.stats.estimates import ALPHA


@dataclass(frozen=True)
class Interval:
    """A value with its 95% limits; or None for all three, and the reason."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def __str__(self) -> str:
        return "n/a" if self.value is None else f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


@dataclass(frozen=True)
class Difference(Interval):
    """A signed difference. `p` is below 0.05 exactly when the interval leaves out zero."""

    p: float | None = None
    p_holm: float | None = None  # Adjusted over its family of tests, if it has one.
    detectable: float | None = None  # The smallest true difference found with 80% power.
    n: int = 0

    @property
    def is_shown(self) -> bool:
        """Whether the test finds a difference, after any adjustment."""
        p = self.p if self.p_holm is None else self.p_holm
        return p is not None and p < ALPHA

    def __str__(self) -> str:
        return "n/a" if self.value is None else f"{self.value:+.3f} ({self.low:+.3f} to {self.high:+.3f})"


@dataclass(frozen=True)
class Gap(Difference):
    """A difference between groups of images."""

    name: str = ""
    kind: str = ""
    factor: str = ""
    images_needed: int | None = None  # For a primary gap: the size of a like benchmark that detects 0.05.
