"""Results as DataFrames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ddicoco_bench.reporting.views import plain
from ddicoco_bench.scoring.columns import Picked
from ddicoco_bench.scoring.metrics import GAP_METRICS
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.ranking import RankedModels
from ddicoco_bench.scoring.result import Gaps, Grades
from ddicoco_bench.stats.values import Interval

_NUMBERS = ("value", "low", "high", "p", "p_holm", "detectable")


def keyed_frame(key_column: str, items: Mapping[str, object]) -> pd.DataFrame:
    """One row an item. A nested estimate becomes columns such as `auc_value` and `auc_low`."""
    return _frame([{key_column: key, **plain(item)} for key, item in items.items()], key_column)


def gaps_frame(result: Gaps) -> pd.DataFrame:
    rows = [
        {"gap": key, "metric": metric.key, **plain(gap)}
        for metric in GAP_METRICS
        for key, gap in result.gaps_in(metric).items()
    ]
    return _frame(rows, "gap", "metric")


def gap_frames(result: Gaps) -> dict[str, pd.DataFrame]:
    """One for each metric, named as in JSON."""
    return {str(metric.gaps_field): keyed_frame("gap", result.gaps_in(metric)) for metric in GAP_METRICS}


def images_frame(result: Grades) -> pd.DataFrame:
    model, layout = result.model, result.model.layout
    frame = layout.table[
        [name for name in ("image_id", "label", "diagnosis", "fold") if name in layout.table]
    ]
    columns: dict[str, Any] = {}
    for grouping in layout.groupings:
        levels = [level.value for level in grouping.factor.levels]
        columns[grouping.factor.column] = pd.Categorical.from_codes(grouping.codes, pd.Index(levels))
    share_called = model.outcomes.called.mean(axis=0)
    scores = pd.DataFrame(np.where(model.outcomes.unanswered, np.nan, model.runs).T).mean(axis=1).to_numpy()
    columns |= {"score": scores, "called_malignant": share_called >= 0.5}
    if len(model.runs) > 1:
        columns["share_of_runs_calling_malignant"] = share_called
    return frame.assign(**columns).iloc[np.argsort(layout.rows)].reset_index(drop=True)


def mistakes_frame(result: Grades) -> pd.DataFrame:
    images = images_frame(result)
    wrong = images[images["called_malignant"] != (images["label"] == 1)]
    is_cancer = wrong["label"] == 1
    order = np.lexsort((wrong["score"].where(is_cancer, -wrong["score"]), ~is_cancer))
    kinds = pd.Series(np.where(is_cancer, "missed cancer", "false alarm"), wrong.index, name="mistake")
    return (
        pd.concat([kinds, wrong.drop(columns=["label", "called_malignant"])], axis=1)
        .iloc[order]
        .reset_index(drop=True)
    )


def picked_frame(picked: Mapping[str, Mapping[str, Picked]]) -> pd.DataFrame:
    def numbers(own: Picked) -> dict[str, float | None]:
        return _limits(own.estimate) | (
            {} if own.mean is None else {"mean": own.mean, "deviation": own.deviation}
        )

    return _frame(
        [{"model": name, **{key: numbers(own) for key, own in row.items()}} for name, row in picked.items()],
        "model",
    )


def models_frame(ranking: RankedModels) -> pd.DataFrame:
    rows = []
    for name, result in ranking.models.items():
        everyone, worst = result.groups[ALL], result.worst_group
        row = {"model": name, **plain(ranking.standings[name]), "track": result.track, "runs": result.runs}
        row |= {"auc": _limits(everyone.auc), "missed": everyone.missed, "malignant": everyone.malignant}
        row |= {"sensitivity": _limits(everyone.sensitivity), "specificity": _limits(everyone.specificity)}
        if worst:
            row |= {"worst_group": worst.group, "worst_group_auc": _limits(worst.auc)}
        for metric in GAP_METRICS:
            gaps = result.gaps_in(metric).items()
            row |= {
                f"{metric.key}_gap_{key}": _limits(gap)
                for key, gap in gaps
                if gap.kind in ("primary", "level")
            }
        rows.append(row)
    return _frame(rows, "model")


def differences_frame(ranking: RankedModels) -> pd.DataFrame:
    rows = []
    for name, change in ranking.differences.items():
        pair = {"model": name, "reference": ranking.reference}
        for metric in GAP_METRICS:
            rows.append({**pair, "metric": metric.key, "gap": None, **plain(change.change_in(metric))})
            rows += [
                {**pair, "metric": metric.key, "gap": k, **plain(g)}
                for k, g in change.gaps_in(metric).items()
            ]
    return _frame(rows, "model", "reference", "metric", "gap")


def _limits(interval: Interval) -> dict[str, float | None]:
    return {"value": interval.value, "low": interval.low, "high": interval.high}


def _frame(rows: list[dict[str, Any]], *keys: str) -> pd.DataFrame:
    if not rows:
        return pd.DataFrame(columns=list(keys))
    frame = pd.json_normalize(rows, sep="_")
    # A column with no estimate in it is still one of numbers.
    is_empty = frame.isna().all()
    return frame.astype({name: float for name in frame.columns[is_empty] if name.endswith(_NUMBERS)})
