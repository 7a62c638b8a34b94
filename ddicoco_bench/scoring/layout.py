"""A benchmark's groups and gaps on the images that were scored: all that needs no scores."""

from functools import cached_property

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
        self.benchmark, self.scored, self.table = benchmark, scored, benchmark.table.take(self.rows)
        self.options = options
        labels = self.table["label"].to_numpy(bool)
        folds = self.table["fold"].factorize(sort=True)[0] if by_fold else None
        self.sample = Sample(labels, self.table["cluster"].to_numpy(), folds)
        self.groupings = [Grouping(g.factor, g.codes[self.rows]) for g in groupings_of(benchmark, options.by)]

        named = self.table.get("diagnosis", pd.Series("", self.table.index))
        codes, names = named.mask(named == "").factorize(sort=True)
        self.diagnoses = codes  # -1 where it is unknown.
        self.diagnosis_names = list(map(str, names))
        kinds = np.where(codes < 0, 0, 2 * codes + labels + 1)
        # With one diagnosis to a class, there is no mix to make equal.
        has_mix = np.bincount(np.flatnonzero(np.bincount(kinds)[1:]) % 2).max(initial=0) > 1
        self.plan = Plan(len(labels), self.groupings, kinds if has_mix else None, cross=options.cross)

        # A model's threshold is fitted on its own fold's cancers, so a fold without any is not judged.
        self.judged: Flags = np.ones(len(labels), bool) if folds is None else np.isin(folds, folds[labels])
        self._measures: dict[Metric, Measure] = {}

    def measure(self, metric: Metric) -> Measure:
        if metric not in self._measures:
            groups = self.plan.groups if metric.concern else self.plan.reported_groups
            self._measures[metric] = metric.lay_out(self.sample, groups, self.judged)
        return self._measures[metric]

    def gap_plans(self, metric: Metric) -> dict[str, GapPlan]:
        """Only the metrics of the answers get the exploratory gaps."""
        return self.plan.gaps if metric.concern else self.plan.main_gaps

    @property
    def primary_groups(self) -> list[str]:
        return [key for g in self.groupings if g.factor.is_primary for key in self.plan.level_keys(g.factor)]

    @cached_property
    def contrast_methods(self) -> dict[str, int]:
        methods = self.table.get("contrast_method", pd.Series()).value_counts()
        return {str(method): int(images) for method, images in sorted(methods.items()) if method}
