"""The options of scoring. They travel whole, from a command or a call to the result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self, TypedDict

from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.sources import as_list


class ScoringKeywords(TypedDict, total=False):
    """As a call takes them."""

    threshold: float | None
    by: str | Sequence[str]
    cross: bool


@dataclass(frozen=True)
class ScoringOptions:
    threshold: float | None = None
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

    def overridden(self, **keywords: Any) -> Self:
        """A keyword that is left at its default changes nothing."""
        asked, default = replace(self, **keywords), type(self)()
        given = (name for name in keywords if getattr(asked, name) != getattr(default, name))
        return replace(self, **{name: getattr(asked, name) for name in given})

    @classmethod
    def with_groups_of(cls, several: Sequence[ScoringOptions]) -> Self:
        """Every group that any of them asks for."""
        by = dict.fromkeys(request for options in several for request in options.by)
        return cls(by=tuple(by), cross=any(options.cross for options in several))
