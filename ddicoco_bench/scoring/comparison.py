"""Two models: their whole results, and one paired difference."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from ddicoco_bench.predictions.file import Source
from ddicoco_bench.scoring.factors import FactorResult
from ddicoco_bench.scoring.metrics import AUC
from ddicoco_bench.scoring.pairing import Paired
from ddicoco_bench.scoring.result import Gaps, Grades, gap_fields
from ddicoco_bench.scoring.thresholds import Threshold
from ddicoco_bench.stats.values import Difference, Interval


@dataclass(frozen=True)
class Summary(Gaps):
    """A result in the shape of a comparison, whose `groups` are AUCs."""

    track: str
    runs: int
    covers_training_noise: bool
    threshold: Threshold
    sources: tuple[Source, ...]
    notes: tuple[str, ...]
    groups: dict[str, Interval]
    factors: dict[str, FactorResult]
    checksums: dict[str, str]
    name: str = field(repr=False)

    @classmethod
    def of(cls, result: Grades) -> Self:
        same = (
            "track",
            "runs",
            "covers_training_noise",
            "threshold",
            "sources",
            "notes",
            "factors",
            "name",
            "checksums",
        )
        return cls(
            **gap_fields(result.gaps_in),
            **{name: getattr(result, name) for name in same},
            groups={key: group.auc for key, group in result.groups.items()},
        )


@dataclass(frozen=True)
class TwoModels(Paired):
    """`groups`, `changes` and the gaps hold A minus B."""

    benchmark: str
    synthetic: bool
    complete: bool
    by_fold: bool
    same_scores: bool
    a: Summary
    b: Summary
    group_names: dict[str, str]
    results: tuple[Grades, Grades]
    also_in_json: ClassVar[tuple[str, ...]] = ("auc", "groups")

    @classmethod
    def of(cls, a: Grades, b: Grades) -> Self:
        return cls.between(
            a.model,
            b.model,
            every_gap=True,
            benchmark=a.benchmark,
            synthetic=a.synthetic,
            complete=a.complete,
            by_fold=a.model.layout.sample.folds is not None,
            same_scores=np.array_equal(a.model.runs, b.model.runs),
            a=Summary.of(a),
            b=Summary.of(b),
            group_names={key: group.name for key, group in a.groups.items()},
            results=(a, b),
        )

    @property
    def groups(self) -> dict[str, Difference]:
        return self.changes[AUC.key]
