"""The options of scoring. They travel whole, from a command or a call to the result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self, TypedDict

from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.sources import as_list
from ddicoco_bench.scoring.thresholds import Target


class ScoringKeywords(TypedDict, total=False):
    """As a call takes them."""

    threshold: float | None
    target: str | None
    by: str | Sequence[str]
    cross: bool


@dataclass(frozen=True)
class ScoringOptions:
    threshold: float | None = None
    target: str | None = None
    by: Sequence[str] = ()
    cross: bool = False

    def __post_init__(self) -> None:
        requests = as_list(self.by or ())
        if not all(isinstance(request, str) for request in requests):
            raise InputError(f"`by` is a column's name, or a list of them, not {self.by!r}.")
        object.__setattr__(self, "by", tuple(requests))
        if self.threshold is not None and not (
            isinstance(self.threshold, Real) and math.isfinite(self.threshold)
        ):
            raise InputError(f"The threshold must be a finite number, not {self.threshold!r}.")
        if self.threshold is not None and self.target is not None:
            raise InputError("Give --threshold or --target, not both.")
        Target.parse(self.target)

    def overridden(self, asked: Self) -> Self:
        """An option that is left at its default changes nothing."""
        given = {name: own for name, own in vars(asked).items() if own != getattr(type(self)(), name)}
        cleared: dict[str, Any] = (
            {"threshold": None, "target": None} if given.keys() & {"threshold", "target"} else {}
        )
        return replace(self, **cleared | given)

    @classmethod
    def taken_from(cls, keywords: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """The options, and a call's other keywords."""
        own = {name: value for name, value in keywords.items() if name in ScoringKeywords.__annotations__}
        return cls(**own), {name: value for name, value in keywords.items() if name not in own}

    @classmethod
    def with_groups_of(cls, several: Sequence[ScoringOptions]) -> Self:
        """Every group that any of them asks for."""
        by = dict.fromkeys(request for options in several for request in options.by)
        return cls(by=tuple(by), cross=any(options.cross for options in several))
