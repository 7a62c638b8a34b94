"""Results as users hold them: the statistics, with their answers and every view."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from ddicoco_bench.errors import count
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.reporting import frames, model_tables, tables
from ddicoco_bench.reporting.answers import Answer, Caveat
from ddicoco_bench.reporting.answers.caveats import caveats_of
from ddicoco_bench.reporting.answers.many_models import comparison_answers, comparison_caveats, table_answers
from ddicoco_bench.reporting.answers.one_model import result_answers
from ddicoco_bench.reporting.answers.requirements import requirements_answer
from ddicoco_bench.reporting.text_table import TextTable
from ddicoco_bench.reporting.views import Viewable
from ddicoco_bench.reporting.wording import checksums_text, either, heading, readings_text
from ddicoco_bench.scoring.columns import Picked
from ddicoco_bench.scoring.comparison import TwoModels
from ddicoco_bench.scoring.keys import estimates_of
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.ranking import RankedModels
from ddicoco_bench.scoring.requirements import Requirement
from ddicoco_bench.scoring.result import Grades, SharedLayout

_SHARED_CONTEXT = ("benchmark", "complete", "synthetic")


@dataclass(frozen=True, repr=False)
class Judged:
    requirements: Sequence[Requirement] = field(default=(), kw_only=True)

    @property
    def meets_requirements(self) -> bool:
        return all(requirement.status == "met" for requirement in self.requirements)


@dataclass(frozen=True, repr=False)
class Result(Viewable, Grades, Judged):
    """What `score` returns. Print it, or leave it at the end of a notebook cell.

    Its attributes are the keys of its JSON, and each estimate has a `value`, `low` and `high`. Like the
    other results, it has `answers`, `caveats`, `verdict`, `to_dict`, `to_json`, `to_frame`, `to_csv`,
    `to_markdown`, `to_latex` and `to_text(details=True)`. With `require=`, `requirements` has the `status` of
    each, and `meets_requirements` is true only if all are met.
    """

    @cached_property
    def caveats(self) -> list[Caveat]:
        return caveats_of({self.name: self})

    @cached_property
    def answers(self) -> list[Answer]:
        return [
            *requirements_answer(self.requirements, self.groups, "it"),
            *result_answers(self, self.caveats),
        ]

    def groups_frame(self) -> pd.DataFrame:
        """One row a group, with its counts and each metric."""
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

    def mistakes_frame(self) -> pd.DataFrame:
        """The missed cancers from the lowest score up, and then the false alarms from the highest down."""
        return frames.mistakes_frame(self)

    def metrics(self, prefix: str = "") -> dict[str, float]:
        """Flat numbers for a training logger, whose keys `require` and `columns` take.

        Those that cannot be estimated are left out.

        >>> logged = score("ddicoco-demo/predictions.csv", benchmark="ddicoco-demo").metrics("val/")
        >>> "val/auc/contrast_low" in logged, "val/sensitivity_gap/skin_tone" in logged
        (True, True)
        """
        values = {prefix + key: keyed.interval.value for key, keyed in estimates_of(self).items()}
        return {key: value for key, value in values.items() if value is not None}

    def to_frame(self) -> pd.DataFrame:
        return self.groups_frame()

    def opening(self) -> list[str]:
        return [heading(self), *readings_text({self.name: self})]

    def summary(self) -> TextTable:
        return tables.summary_table(self)

    def tables(self) -> dict[str, TextTable]:
        return tables.result_tables(self)

    def frames(self) -> dict[str, pd.DataFrame]:
        diagnoses = frames.keyed_frame("number", {str(n): d for n, d in enumerate(self.details.diagnoses)})
        return {
            "groups": self.groups_frame(),
            **frames.gap_frames(self),
            "diagnoses": diagnoses.drop(columns="number"),
            "calibration": frames.keyed_frame("group", self.calibration.groups if self.calibration else {}),
        }

    def provenance(self) -> list[str]:
        return checksums_text({self.name: self})

    def inputs(self) -> list[Path]:
        return self.model.predictions.files

    def context(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("benchmark", "track", "runs", "complete", "synthetic")}


@dataclass(frozen=True, repr=False)
class Comparison(Viewable, TwoModels, Judged):
    """What `compare` returns.

    `groups`, `changes` and the gaps hold A minus B. `a` and `b` hold each model's own AUCs and gaps, and
    `results` their two whole results.
    """

    results: tuple[Result, Result]

    @property
    def models(self) -> dict[str, Result]:
        return dict(zip("AB", self.results, strict=True))

    @cached_property
    def caveats(self) -> list[Caveat]:
        return comparison_caveats(self)

    @cached_property
    def answers(self) -> list[Answer]:
        required = requirements_answer(self.requirements, self.results[0].groups, "A minus B")
        return [*required, *comparison_answers(self, self.caveats)]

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
        a, b = (f"{result.name} ({result.track})" for result in self.results)
        return [f"{self.benchmark}: A is {a}, and B is {b}", *readings_text(self.models)]

    def summary(self) -> TextTable:
        return model_tables.summary_table(self.models)

    def tables(self) -> dict[str, TextTable]:
        return {"errors": self.summary(), **model_tables.comparison_tables(self)}

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"groups": self.groups_frame(), **frames.gap_frames(self)}

    def provenance(self) -> list[str]:
        return checksums_text(self.models)

    def inputs(self) -> list[Path]:
        return [file for result in self.results for file in result.inputs()]

    def context(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in _SHARED_CONTEXT}


@dataclass(frozen=True, repr=False)
class ModelTable(Viewable, RankedModels):
    """What `table` returns. `models`, `standings` and `differences` are keyed by the models' names."""

    models: Mapping[str, Result]
    columns: Mapping[str, Mapping[str, Picked]] = field(default_factory=dict)  # By model, if any were picked.
    shows_deviation: bool = field(default=False, repr=False)

    @cached_property
    def caveats(self) -> list[Caveat]:
        return caveats_of(self.models)

    @cached_property
    def answers(self) -> list[Answer]:
        return table_answers(self, self.caveats)

    def to_frame(self) -> pd.DataFrame:
        """One row a model."""
        return frames.picked_frame(self.columns) if self.columns else frames.models_frame(self)

    def differences_frame(self) -> pd.DataFrame:
        """One row for each model's difference from the reference, overall and in each gap."""
        return frames.differences_frame(self)

    def to_json(self) -> str:
        # Python indents JSON several times more slowly than it writes it, and no one reads this much.
        return json.dumps(self.to_dict(), allow_nan=False)

    def opening(self) -> list[str]:
        tracks = either(sorted({result.track for result in self.models.values()}), "and")
        sizes = f"{count(len(self.models), 'model')}, {count(self.first.groups[ALL].n, 'image')}"
        return [f"{self.first.benchmark}: track {tracks}, {sizes}", *readings_text(self.models)]

    def summary(self) -> TextTable:
        if self.columns:
            return model_tables.picked_table(self, self.columns, deviation=self.shows_deviation)
        return model_tables.summary_table(self.models)

    def tables(self) -> dict[str, TextTable]:
        return {"models": self.summary()} if self.columns else model_tables.ranking_tables(self)

    def provenance(self) -> list[str]:
        return checksums_text(self.models)

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"models": self.to_frame(), "differences": self.differences_frame()}

    def inputs(self) -> list[Path]:
        return [file for result in self.models.values() for file in result.inputs()]

    def context(self) -> dict[str, object]:
        return {key: getattr(self.first, key) for key in _SHARED_CONTEXT}


def results_together(models: Sequence[Predictions], options: Sequence[ScoringOptions]) -> list[Result]:
    """Each model with its own options, on the images that all score, in every group that any asks for."""
    layout = SharedLayout.of(models, ScoringOptions.with_groups_of(options))
    return [Result.of(model, own, layout) for model, own in zip(models, options, strict=True)]
