"""From predictions to every statistic of a result."""

from collections.abc import Sequence

import numpy as np

from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.scoring.calibration import CalibrationLayout
from ddicoco_bench.scoring.details import DetailLayout
from ddicoco_bench.scoring.factors import factor_result
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.model import METRICS, ScoredModel
from ddicoco_bench.scoring.result import Grades, Group, WorstGroup
from ddicoco_bench.stats.intervals import limits_of_lowest
from ddicoco_bench.stats.values import Interval


def grade(
    predictions: Predictions,
    threshold: float | None = None,
    by: str | Sequence[str] = (),
    cross: bool = False,
) -> Grades:
    by_fold = predictions.track == "finetune"
    layout = Layout(predictions.benchmark, predictions.scored, by_fold=by_fold, by=by, cross=cross)
    return Grader(layout).grade(predictions, threshold)


class Grader:
    """Grades any number of models on one layout."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self._details = layout, DetailLayout(layout)
        self._calibration = CalibrationLayout(layout)

    def grade(self, predictions: Predictions, threshold: float | None = None) -> Grades:
        layout, benchmark = self.layout, self.layout.benchmark
        model = ScoredModel(predictions, layout, threshold)
        return Grades(
            benchmark=benchmark.name,
            synthetic=benchmark.synthetic,
            track=predictions.track,
            runs=len(model.runs),
            complete=bool(layout.scored.all()),
            missing=int(np.count_nonzero(~layout.scored)),
            hard_answers=predictions.is_answers,
            contrast=benchmark.contrast,
            contrast_methods=layout.contrast_methods,
            groups=_groups(model),
            gaps=model.gaps("auc"),
            sensitivity_gaps=model.gaps("sensitivity"),
            specificity_gaps=model.gaps("specificity"),
            factors={grouping.factor.key: factor_result(model, grouping) for grouping in layout.groupings},
            worst_group=_worst_group(model),
            contrast_trend=self._details.trend(model),
            threshold=model.threshold,
            always_benign_accuracy=float(np.mean(~layout.sample.labels)),
            covers_training_noise=model.covers_training_noise,
            equals_labels=bool((model.runs == layout.sample.labels).all()),
            calibration=self._calibration.calibration(model),
            name=predictions.name,
            details=self._details.details(model),
            sources=predictions.sources,
            notes=predictions.notes,
            model=model,
        )


def _groups(model: ScoredModel) -> dict[str, Group]:
    layout = model.layout
    intervals = {metric: model.measure(metric).intervals(model.estimates[metric]) for metric in METRICS}
    accuracy = layout.accuracy.intervals(layout.accuracy.estimator.estimate(model.is_right))
    misses = model.errors * layout.sample.labels
    false_alarms = (model.errors - misses) * layout.judged
    return {
        key: Group(
            n=layout.auc.images[key],
            malignant=layout.sensitivity.images[key],
            auc=intervals["auc"][key],
            sensitivity=intervals["sensitivity"][key],
            specificity=intervals["specificity"][key],
            accuracy=accuracy[key],
            name=group.name,
            levels=group.levels,
            benign=layout.specificity.images[key],
            missed=round(float(misses[group.members.rows].sum()), 6),
            false_alarms=round(float(false_alarms[group.members.rows].sum()), 6),
        )
        for key, group in layout.plan.groups.items()
        if group.is_reported
    }


def _worst_group(model: ScoredModel) -> WorstGroup | None:
    keys, index, aucs = model.layout.primary_groups, model.layout.auc.index, model.estimates["auc"]
    if not (scored := [key for key in keys if key in index]):
        return None
    worst = min(scored, key=lambda key: aucs.values[index[key]])
    low, high = limits_of_lowest(aucs, [index[key] for key in scored])
    auc = Interval(float(aucs.values[index[worst]]), low, high)
    return WorstGroup(worst, auc, unscored=[key for key in keys if key not in index])
