"""A benchmark's groups and gaps on the images that were scored: all that needs no scores."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.grouping import Grouping, groupings_of
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.sources import as_list
from ddicoco_bench.scoring.measures import Measure, auc_measure, rate_measure
from ddicoco_bench.scoring.plan import Plan
from ddicoco_bench.stats.rates import Rates
from ddicoco_bench.stats.sample import Flags, Sample


class Layout:
    """A snapshot of the table, which models that are scored together share."""

    def __init__(
        self,
        benchmark: Benchmark,
        scored: Flags,
        *,
        by_fold: bool,
        by: str | Sequence[str] = (),
        cross: bool = False,
    ) -> None:
        self.by = as_list(by or ())
        if not all(isinstance(request, str) for request in self.by):
            raise InputError(f"`by` is a column's name, or a list of them, not {by!r}.")
        if cross and not by:
            raise InputError("--cross splits the groups of --by, so it needs --by.")
        # The benchmark's row of each scored image, with a patient's images together.
        rows = scored.nonzero()[0]
        self.rows = rows[benchmark.table["cluster"].to_numpy()[rows].argsort(kind="stable")]
        self.benchmark, self.scored, self.table = benchmark, scored, benchmark.table.take(self.rows)
        labels = self.table["label"].to_numpy(bool)
        folds = self.table["fold"].factorize(sort=True)[0] if by_fold else None
        self.sample = Sample(labels, self.table["cluster"].to_numpy(), folds)
        self.groupings = [Grouping(g.factor, g.codes[self.rows]) for g in groupings_of(benchmark, by)]

        named = self.table.get("diagnosis", pd.Series("", self.table.index))
        codes, names = named.mask(named == "").factorize(sort=True)
        self.diagnoses = codes  # -1 where it is unknown.
        self.diagnosis_names = list(map(str, names))
        kinds = np.where(codes < 0, 0, 2 * codes + labels + 1) if len(names) else None
        self.plan = Plan(len(labels), self.groupings, kinds, cross=cross)

        # A model's threshold is fitted on its own fold's cancers, so a fold without any is not judged.
        self.judged = np.ones(len(labels), bool) if folds is None else np.isin(folds, folds[labels])
        self.auc = auc_measure(self.sample, self.plan.groups)
        self.sensitivity = rate_measure(self.sample, self.plan.groups, labels, "malignant")
        self.specificity = rate_measure(self.sample, self.plan.groups, ~labels & self.judged, "benign")

    @property
    def primary_groups(self) -> list[str]:
        return [key for g in self.groupings if g.factor.is_primary for key in self.plan.level_keys(g.factor)]

    @cached_property
    def contrast_methods(self) -> dict[str, int]:
        methods = self.table.get("contrast_method", pd.Series()).value_counts()
        return {str(method): int(images) for method, images in sorted(methods.items()) if method}

    @cached_property
    def accuracy(self) -> Measure[Rates]:
        reported = {key: group for key, group in self.plan.groups.items() if group.is_reported}
        return rate_measure(self.sample, reported, self.judged, "scored")
