"""One model's predictions on a benchmark, however they were read."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.predictions.file import Source
from ddicoco_bench.stats.sample import Flags, Floats


@dataclass(frozen=True, eq=False)
class Predictions:
    benchmark: Benchmark
    track: str
    scored: Flags  # The benchmark's images that every run scores.
    runs: Floats  # Runs by scored images. NaN is no answer, and needs an `unanswered` rule.
    sources: tuple[Source, ...]
    name: str = ""
    notes: tuple[str, ...] = ()  # On how they were read.
    unanswered: str | None = None  # What an image without an answer is taken for.
    thresholds: Floats | None = None  # The file's own, in the shape of `runs`.
    validation: tuple[pd.DataFrame, ...] = ()  # For each run, as `Run.validation`.
    validation_sources: tuple[Source, ...] = ()

    @property
    def is_answers(self) -> bool:
        """Whether these are yes/no answers rather than graded scores."""
        return bool(((self.runs == 0) | (self.runs == 1) | np.isnan(self.runs)).all())

    @property
    def is_by_fold(self) -> bool:
        return self.track != "ood"

    @property
    def files(self) -> list[Path]:
        """All that was read for these, which no output may replace."""
        sources = (*self.sources, *self.validation_sources)
        return [*(Path(source.name) for source in sources), *self.benchmark.files]

    @property
    def checksum(self) -> str:
        """Of the scores in the benchmark's order, so it is the same however the file was saved."""
        scores = np.nan_to_num(self.runs, nan=np.inf).astype("<f8")
        return hashlib.sha256(self.scored.tobytes() + scores.tobytes()).hexdigest()

    def answered_runs(self) -> Floats:
        """With each image that has no answer put above, or below, all the others."""
        if not (lacks_answer := np.isnan(self.runs)).any():
            return self.runs
        ends = (0.0, 1.0) if self.is_answers else (np.nanmin(self.runs) - 1, np.nanmax(self.runs) + 1)
        return np.where(lacks_answer, ends[self.unanswered == "malignant"], self.runs)

    def each_run(self, among: Flags) -> list[Self]:
        """Each run, or each split, alone on those images."""
        if self.benchmark.whole:
            folds = self.benchmark.table["fold"].to_numpy()
            return [self._part(0, among & (folds == fold)) for fold in np.unique(folds[among])]
        return [self._part(run, among) for run in range(len(self.runs))]

    def _part(self, run: int, images: Flags) -> Self:
        own = np.s_[run : run + 1, images[self.scored]]
        thresholds = None if self.thresholds is None else self.thresholds[own]
        validation = self.validation[run : run + 1]
        return replace(self, scored=images, runs=self.runs[own], thresholds=thresholds, validation=validation)

    def to_frame(self) -> pd.DataFrame:
        """As a predictions file, with runs numbered from 0."""
        table = self.benchmark.table[self.scored]
        return pd.concat(
            [prediction_rows(table, scores, seed, self.track) for seed, scores in enumerate(self.runs)],
            ignore_index=True,
        )


def prediction_rows(table: pd.DataFrame, scores: Floats, seed: int, track: str) -> pd.DataFrame:
    """One run's rows of a predictions file, for some rows of a benchmark table."""
    rows = pd.DataFrame({"image_id": table["image_id"], "score": scores, "seed": seed})
    return rows.assign(held_out_fold=table["fold"]) if track == "finetune" else rows
