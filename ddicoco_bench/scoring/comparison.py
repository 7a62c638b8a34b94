"""Two models on the same images."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.file import Source
from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.scoring.factors import FactorResult, factor_result
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.model import METRICS, Metric, ScoredModel, Threshold
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Gaps
from ddicoco_bench.stats.estimates import Estimates
from ddicoco_bench.stats.intervals import paired_tests
from ddicoco_bench.stats.values import Difference, Interval


@dataclass(frozen=True)
class Side(Gaps):
    """One model of a comparison, scored as the comparison scores it."""

    track: str
    runs: int
    covers_training_noise: bool
    threshold: Threshold
    sources: tuple[Source, ...]
    notes: tuple[str, ...]
    groups: dict[str, Interval]  # AUCs.
    factors: dict[str, FactorResult]
    name: str = field(repr=False, compare=False)
    model: ScoredModel = field(repr=False, compare=False)


@dataclass(frozen=True)
class Differences(Gaps):
    """`groups` and the gaps hold paired differences, A minus B."""

    benchmark: str
    synthetic: bool
    complete: bool
    by_fold: bool
    same_scores: bool
    a: Side
    b: Side
    groups: dict[str, Difference]  # In AUC.
    group_names: dict[str, str]


def shared_layout(models: Sequence[Predictions], by: str | Sequence[str] = (), cross: bool = False) -> Layout:
    """The images that all the models score. If any was fine-tuned, all are scored fold by fold."""
    if not (scored := np.logical_and.reduce([model.scored for model in models])).any():
        raise InputError("The models score no image in common.")
    tuned = [model.benchmark for model in models if model.track == "finetune"]
    if any(other is not tuned[0] and other.fingerprint != tuned[0].fingerprint for other in tuned):
        raise InputError("These models were fine-tuned on different folds, so they cannot be paired.")
    return Layout(tuned[0] if tuned else models[0].benchmark, scored, by_fold=bool(tuned), by=by, cross=cross)


def paired_estimates(a: ScoredModel, b: ScoredModel) -> dict[Metric, Estimates]:
    return {metric: a.estimates[metric].minus(b.estimates[metric]) for metric in METRICS}


def differences(a: ScoredModel, b: ScoredModel) -> Differences:
    layout = a.layout
    paired = paired_estimates(a, b)
    groups = layout.auc.differences(paired["auc"])
    gaps = {
        metric: a.measure(metric).gaps(paired[metric], layout.plan.gaps, paired=True) for metric in METRICS
    }
    return Differences(
        gaps=gaps["auc"],
        sensitivity_gaps=gaps["sensitivity"],
        specificity_gaps=gaps["specificity"],
        benchmark=layout.benchmark.name,
        synthetic=layout.benchmark.synthetic,
        complete=bool(layout.scored.all()),
        by_fold=layout.sample.folds is not None,
        same_scores=np.array_equal(a.runs, b.runs),
        a=_side(a),
        b=_side(b),
        groups=groups,
        group_names={key: layout.plan.groups[key].name for key in groups},
    )


def overall_p(a: ScoredModel, b: ScoredModel) -> float:
    """`compare`'s p-value for the overall AUC, for two models on one layout."""
    paired = a.estimates["auc"].minus(b.estimates["auc"])
    return float(paired_tests(paired, np.eye(1, len(paired.values), a.layout.auc.index[ALL])).p[0])


def _side(model: ScoredModel) -> Side:
    layout = model.layout
    aucs = layout.auc.intervals(model.estimates["auc"])
    return Side(
        gaps=model.gaps("auc"),
        sensitivity_gaps=model.gaps("sensitivity"),
        specificity_gaps=model.gaps("specificity"),
        track=model.predictions.track,
        runs=len(model.runs),
        covers_training_noise=model.covers_training_noise,
        threshold=model.threshold,
        sources=model.predictions.sources,
        name=model.predictions.name,
        model=model,
        notes=model.predictions.notes,
        groups={key: auc for key, auc in aucs.items() if layout.plan.groups[key].is_reported},
        factors={grouping.factor.key: factor_result(model, grouping) for grouping in layout.groupings},
    )
