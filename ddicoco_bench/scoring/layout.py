"""A benchmark's groups and gaps on the images that were scored: all that needs no scores."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import batched

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.grouping import Grouping, groupings_of
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.scoring.measures import Measure
from ddicoco_bench.scoring.metrics import Metric
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.scoring.plan import GapPlan, Plan
from ddicoco_bench.stats.sample import Flags, Sample
from ddicoco_bench.stats.values import Gap

_ROWS_AT_ONCE, _GAPS_AT_ONCE = 200_000, 64


class Layout:
    """A snapshot of the table, which models that are scored together share."""

    def __init__(
        self, benchmark: Benchmark, scored: Flags, options: ScoringOptions, *, by_fold: bool
    ) -> None:
        if options.cross and not options.by:
            raise InputError("--cross splits the groups of --by, so it needs --by.")
        # The benchmark's row of each scored image, with a patient's images together.
        rows = scored.nonzero()[0]
        self.rows = rows[benchmark.table["cluster"].to_numpy()[rows].argsort(kind="stable")]
        self.benchmark, self.scored, self.options = benchmark, scored, options
        self._whole = whole = benchmark.table.copy(deep=False)
        labels = benchmark.labels[self.rows]
        folds = pd.factorize(whole["fold"].to_numpy()[self.rows], sort=True)[0] if by_fold else None
        self.sample = Sample(labels, whole["cluster"].to_numpy()[self.rows], folds)
        self.groupings = [Grouping(g.factor, g.codes[self.rows]) for g in groupings_of(benchmark, options.by)]

        codes, names = whole.get("diagnosis", pd.Series("", whole.index)).factorize(sort=True)
        is_unnamed = bool(len(names)) and names[0] == ""
        self.diagnoses = np.maximum(codes[self.rows] - is_unnamed, -1)  # -1 where it is unknown.
        self.diagnosis_names = list(map(str, names[1:] if is_unnamed else names))
        kinds = np.where(self.diagnoses < 0, 0, 2 * self.diagnoses + labels + 1)
        # With one diagnosis to a class, there is no mix to make equal.
        has_mix = np.bincount(np.flatnonzero(np.bincount(kinds)[1:]) % 2).max(initial=0) > 1
        self.plan = Plan(len(labels), self.groupings, kinds if has_mix else None, cross=options.cross)

        # A model's threshold is fitted on its own fold's cancers, so a fold without any is not judged.
        self.judged: Flags = np.ones(len(labels), bool) if folds is None else np.isin(folds, folds[labels])
        self._measures: dict[Callable, Measure] = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_measures": {}}  # Their keys cannot be pickled.

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._whole.take(self.rows)

    def measure(self, metric: Metric) -> Measure:
        """Of the reported groups, and those of `gap_plans`."""
        if metric.lay_out not in self._measures:  # Several metrics may share one.
            groups = self.plan.reported_groups | self.plan.groups_of(self.gap_plans(metric).values())
            self._measures[metric.lay_out] = metric.lay_out(self.sample, groups, self.judged)
        measure = self._measures[metric.lay_out]
        return measure.as_ratios(metric.ratio_of) if metric.ratio_of else measure

    def gap_plans(self, metric: Metric) -> dict[str, GapPlan]:
        """Only the metrics of the answers get the exploratory gaps."""
        return self.plan.joint_gaps if metric.concern else self.plan.main_gaps

    def lone_parts(self, metric: Metric) -> Iterator[tuple[Measure, dict[str, GapPlan]]]:
        """The other gaps, a few at a time. Each weights the largest level anew, which takes memory."""
        gaps = self.plan.lone_gaps if metric.concern else {}
        largest = max((len(self.plan.groups[gap.minus[0]].members.rows) for gap in gaps.values()), default=1)
        for part in batched(gaps.items(), min(max(_ROWS_AT_ONCE // largest, 1), _GAPS_AT_ONCE), strict=False):
            yield (
                metric.lay_out(self.sample, self.plan.groups_of(dict(part).values()), self.judged),
                dict(part),
            )

    def in_order(self, gaps: dict[str, Gap]) -> dict[str, Gap]:
        return {key: gaps[key] for key in self.plan.gaps if key in gaps}

    @property
    def primary_groups(self) -> list[str]:
        return [key for g in self.groupings if g.factor.is_primary for key in self.plan.level_keys(g.factor)]

    @cached_property
    def contrast_methods(self) -> dict[str, int]:
        methods = self._whole.get("contrast_method", pd.Series("", self._whole.index))[
            self.scored
        ].value_counts()
        return {str(method): int(images) for method, images in sorted(methods.items()) if method}
