"""Results as users hold them: the statistics, with their verdict and every view."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.reporting import frames
from ddicoco_bench.reporting.comparison import comparison_opening, comparison_tables, comparison_verdict
from ddicoco_bench.reporting.ranking import ranking_opening, ranking_tables, ranking_verdict
from ddicoco_bench.reporting.tables import result_tables
from ddicoco_bench.reporting.text_table import TextTable
from ddicoco_bench.reporting.verdict import write_verdict
from ddicoco_bench.reporting.views import SCHEMA, Viewable, plain
from ddicoco_bench.reporting.wording import heading, sources_text
from ddicoco_bench.scoring.comparison import Differences, shared_layout
from ddicoco_bench.scoring.ranking import Ranking, rank_models
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.scoring.scorer import Grader


class Result(Viewable, Grades):
    """What `score` returns. Print it, or leave it at the end of a notebook cell.

    Its attributes are the keys of its JSON, and each estimate has a `value`, `low` and `high`. Like the
    other results, it has `verdict`, `to_dict`, `to_json`, `to_frame`, `to_csv`, `to_markdown` and `to_latex`.
    """

    @property
    def verdict(self) -> list[str]:
        return write_verdict(self)

    def groups_frame(self) -> pd.DataFrame:
        """One row a group, with its counts, AUC, sensitivity and specificity."""
        return frames.keyed_frame("group", self.groups)

    def gaps_frame(self) -> pd.DataFrame:
        """One row for each gap in each metric."""
        return frames.gaps_frame(self)

    def images_frame(self) -> pd.DataFrame:
        """One row an image, with its groups, score and call. With several runs: their mean, and majority.

        >>> images = score("ddicoco-demo/predictions.csv", benchmark="ddicoco-demo").images_frame()
        >>> missed = images[(images["label"] == 1) & ~images["called_malignant"]]
        """
        return frames.images_frame(self)

    def metrics(self, prefix: str = "") -> dict[str, float]:
        """Flat numbers for a training logger. Those that cannot be estimated are left out.

        >>> logged = score("ddicoco-demo/predictions.csv", benchmark="ddicoco-demo").metrics("val/")
        >>> "val/auc/contrast_low" in logged, "val/sensitivity_gap/skin_tone" in logged
        (True, True)
        """
        return frames.flat_metrics(self, prefix)

    def to_frame(self) -> pd.DataFrame:
        return self.groups_frame()

    def opening(self) -> list[str]:
        return [heading(self), sources_text(self.sources, self.notes)]

    def tables(self, *, whole: bool = False) -> dict[str, TextTable]:
        return result_tables(self, whole=whole)

    def frames(self) -> dict[str, pd.DataFrame]:
        diagnoses = frames.keyed_frame("number", {str(n): d for n, d in enumerate(self.details.diagnoses)})
        return {
            "groups": self.groups_frame(),
            **frames.gap_frames(self),
            "diagnoses": diagnoses.drop(columns="number"),
            "calibration": frames.keyed_frame("group", self.calibration.groups if self.calibration else {}),
        }

    def inputs(self) -> list[Path]:
        return self.model.predictions.files

    def context(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("benchmark", "track", "runs", "complete", "synthetic")}


class Comparison(Viewable, Differences):
    """What `compare` returns. `groups` and the gaps hold A minus B; `a` and `b` hold each model's own."""

    @property
    def verdict(self) -> list[str]:
        return comparison_verdict(self)

    def groups_frame(self) -> pd.DataFrame:
        """One row a group, with each model's AUC and their difference."""
        a, b = self.a.groups, self.b.groups
        rows = {key: {"a": a[key], "b": b[key], "difference": change} for key, change in self.groups.items()}
        return frames.keyed_frame("group", rows)

    def gaps_frame(self) -> pd.DataFrame:
        """One row for the difference in each gap in each metric."""
        return frames.gaps_frame(self)

    def to_frame(self) -> pd.DataFrame:
        return self.groups_frame()

    def opening(self) -> list[str]:
        return comparison_opening(self)

    def tables(self, *, whole: bool = False) -> dict[str, TextTable]:
        return comparison_tables(self)

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"groups": self.groups_frame(), **frames.gap_frames(self)}

    def inputs(self) -> list[Path]:
        return [*self.a.model.predictions.files, *self.b.model.predictions.files]

    def context(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("benchmark", "complete", "synthetic")}


class ModelTable(Viewable, Ranking):
    """What `table` returns. `models`, `standings` and `differences` are keyed by the models' names."""

    models: Mapping[str, Result]

    @property
    def verdict(self) -> list[str]:
        return ranking_verdict(self)

    def to_frame(self) -> pd.DataFrame:
        """One row a model."""
        return frames.models_frame(self)

    def differences_frame(self) -> pd.DataFrame:
        """One row for each model's difference from the reference, in overall AUC and in each gap."""
        return frames.differences_frame(self)

    def to_dict(self) -> dict[str, Any]:
        ranking = {"standings": self.standings, "reference": self.reference, "differences": self.differences}
        models = {name: result.to_dict() for name, result in self.models.items()}
        return {
            "schema": SCHEMA,
            "verdict": self.verdict,
            **self.context(),
            **plain(ranking),
            "models": models,
        }

    def to_json(self) -> str:
        # Python indents JSON several times more slowly than it writes it, and no one reads this much.
        return json.dumps(self.to_dict(), allow_nan=False)

    def opening(self) -> list[str]:
        return ranking_opening(self)

    def tables(self, *, whole: bool = False) -> dict[str, TextTable]:
        return ranking_tables(self, whole=whole)

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"models": self.to_frame(), "differences": self.differences_frame()}

    def inputs(self) -> list[Path]:
        return [file for result in self.models.values() for file in result.inputs()]

    def context(self) -> dict[str, object]:
        return {key: getattr(self.first, key) for key in ("benchmark", "complete", "synthetic")}


def tabulate(
    models: Sequence[Predictions],
    reference: str | None = None,
    thresholds: Sequence[float | None] | None = None,
    by: str | Sequence[str] = (),
    cross: bool = False,
) -> ModelTable:
    """Grade models with distinct names on the images that they share, and rank them."""
    grader = Grader(shared_layout(models, by, cross))
    results = {
        model.name: Result(**vars(grader.grade(model, threshold)))
        for model, threshold in zip(models, thresholds or [None] * len(models), strict=True)
    }
    return ModelTable(**vars(rank_models(results, reference)))
