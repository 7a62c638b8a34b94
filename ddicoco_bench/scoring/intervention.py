"""How a model's scores change when the same lesions are edited. Every change is paired, run by run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from ddicoco_bench.scoring.measures import rate_measure
from ddicoco_bench.scoring.metrics import CONCERNS, SENSITIVITY, SPECIFICITY, Metric, Outcomes, metric_named
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.estimates import Estimates
from ddicoco_bench.stats.sample import Floats
from ddicoco_bench.stats.values import Gap, Interval, holm_adjusted

ON_TARGET = 0.05
# The sham has moved the model if it is shown to change the AUC by this much, or changes this share of calls.
SHAM_AUC, SHAM_CALLS = 0.005, 0.05


@dataclass(frozen=True)
class EditPlan:
    """What scoring knows of an edit. `contrast/edits.py` declares them."""

    key: str
    role: Literal["test", "control", "sham"]
    told: str  # As the subject of a sentence.
    control: str | None = None  # The edit that reaches the same contrast in another way.


@dataclass(frozen=True, eq=False)
class Responses:
    """The first axis is the original and then each edit. The last is the images, with NaN if left out."""

    edits: Sequence[EditPlan]
    scores: Floats  # Its middle axis is the runs.
    intended: Floats
    reached: Floats
    reasons: dict[int, str]  # By row. They name no file.

    @property
    def scored(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.scores).all(axis=(0, 1)))


@dataclass(frozen=True)
class Effect:
    """One edit in one group: edited minus original, at the original's threshold."""

    contrast: Interval  # The mean WCAG contrast that was reached.
    auc_change: Gap
    sensitivity_change: Gap
    specificity_change: Gap
    missed: float  # After the edit, as are `false_alarms`.
    false_alarms: float
    newly_missed: Interval  # The share of cancers that were caught, and are now missed.
    new_false_alarms: Interval  # The share of benign lesions that were cleared, and are now not.
    newly_missed_count: float
    new_false_alarm_count: float
    newly_caught_count: float
    newly_cleared_count: float

    def change_in(self, metric: Metric) -> Gap:
        return getattr(self, f"{metric.key}_change")


@dataclass(frozen=True)
class EditEffect(Effect):
    """Its own fields are for all images. A test's `p_holm` is adjusted over the tests."""

    on_target: float  # The share of images within 5% of the contrast that the edit aimed for.
    calls_changed: float
    groups: dict[str, Effect]
    plan: EditPlan
    borne_out: list[str] = field(default_factory=list)  # The metrics in which its control shows the same.


@dataclass(frozen=True)
class Effects:
    found_masks: bool
    left_out: dict[str, int]  # The images that could not be edited, by reason.
    contrast: Interval  # The mean before any edit.
    edits: dict[str, EditEffect]
    is_reliable: bool
    unedited: Grades
    files: Sequence[Path] = field(default=(), repr=False)  # The images, masks and models that were read.

    @classmethod
    def of(
        cls, responses: Responses, unedited: Grades, *, found_masks: bool = False, files: Sequence[Path] = ()
    ) -> Self:
        """`unedited` is the result of the responses' first version."""
        before, layout = unedited.model, unedited.model.layout
        everyone = np.ones(len(layout.rows), bool)
        means = rate_measure(layout.sample, layout.plan.reported_groups, everyone, "edited", are_binary=False)

        def mean_contrasts(version: int) -> dict[str, Interval]:
            tests = means.differences(means.estimator.estimate([responses.reached[version, layout.rows]]))
            return {
                key: Interval(test.value, test.low, test.high, test.reason) for key, test in tests.items()
            }

        edits = {}
        for version, plan in enumerate(responses.edits, 1):
            predictions = replace(before.predictions, runs=responses.scores[version][:, layout.scored])
            after = ScoredModel(predictions, layout, before.options, at=before.threshold)
            groups = _effect_fields(before, after, mean_contrasts(version))
            error = responses.reached[version, layout.rows] / responses.intended[version, layout.rows] - 1
            edits[plan.key] = EditEffect(
                **groups[ALL],
                on_target=float(np.mean(np.abs(error) <= ON_TARGET)),
                calls_changed=float(np.mean(after.outcomes.called != before.outcomes.called)),
                groups={key: Effect(**fields) for key, fields in groups.items()},
                plan=plan,
            )
        edits = _adjusted(edits)
        return cls(
            found_masks=found_masks,
            left_out=dict(sorted(Counter(responses.reasons.values()).items())),
            contrast=mean_contrasts(0)[ALL],
            edits={key: _beside_control(edit, edits) for key, edit in edits.items()},
            is_reliable=not any(_has_moved(edit) for edit in edits.values() if edit.plan.role == "sham"),
            unedited=unedited,
            files=files,
        )

    def with_role(self, role: str) -> list[EditEffect]:
        return [edit for edit in self.edits.values() if edit.plan.role == role]


def _effect_fields(
    before: ScoredModel, after: ScoredModel, contrasts: dict[str, Interval]
) -> dict[str, dict[str, Any]]:
    """For each group, the fields of its `Effect`."""
    layout, labels = before.layout, before.layout.sample.labels
    changes = {f"{metric.key}_change": _change(metric, before, after.outcomes) for metric in CONCERNS}
    if before.fitted_for:
        # The image that sets a threshold is only just called rightly, so the least change can turn it.
        metric, calls = metric_named(before.fitted_for.metric), after.outcomes.called
        spared = _change(
            metric, before, replace(after.outcomes, called=np.where(before.setters, labels, calls))
        )
        changes[f"{metric.key}_change"] = {
            key: _allowing_for(seen, spared[key]) for key, seen in changes[f"{metric.key}_change"].items()
        }
    was_right, is_right = before.outcomes.is_right, after.outcomes.is_right
    turned_wrong, turned_right = was_right & ~is_right, is_right & ~was_right
    shares = {
        name: measure.intervals(measure.estimator.estimate(turned_wrong))
        for name, measure in (
            ("newly_missed", layout.measure(SENSITIVITY)),
            ("new_false_alarms", layout.measure(SPECIFICITY)),
        )
    }
    estimates: dict[str, Mapping[str, Interval]] = {"contrast": contrasts, **changes, **shares}
    benign = ~labels & layout.judged
    counted = {
        "missed": ~is_right & labels,
        "false_alarms": ~is_right & benign,
        "newly_missed_count": turned_wrong & labels,
        "new_false_alarm_count": turned_wrong & benign,
        "newly_caught_count": turned_right & labels,
        "newly_cleared_count": turned_right & benign,
    }
    return {
        key: {name: by_group[key] for name, by_group in estimates.items()}
        | {
            name: round(float(own[:, group.members.rows].sum(axis=1).mean()), 6)
            for name, own in counted.items()
        }
        for key, group in layout.plan.reported_groups.items()
    }


def _change(metric: Metric, before: ScoredModel, after: Outcomes) -> dict[str, Gap]:
    measure = before.measure(metric)
    estimator = measure.estimator
    edited, original = (map(estimator.one_run, metric.runs(each)) for each in (after, before.outcomes))
    differences = measure.differences(
        Estimates.of_changes(estimator.design, zip(edited, original, strict=True))
    )
    return {key: each.named(measure.groups[key].name, "edit") for key, each in differences.items()}


def _allowing_for(seen: Gap, other: Gap) -> Gap:
    """The value that was seen, with an interval and a test that hold under either way of counting."""
    if seen.p is None or other.p is None:
        return seen
    is_same_sign = (seen.value or 0) * (other.value or 0) > 0
    return replace(seen.widened_to(other), p=max(seen.p, other.p) if is_same_sign else 1.0)


def _adjusted(edits: dict[str, EditEffect]) -> dict[str, EditEffect]:
    edits, tests = dict(edits), [key for key, edit in edits.items() if edit.plan.role == "test"]
    for metric in CONCERNS:
        for key, change in holm_adjusted({key: edits[key].change_in(metric) for key in tests}).items():
            adjusted: dict[str, Any] = {f"{metric.key}_change": change}
            edits[key] = replace(edits[key], **adjusted)
    return edits


def _beside_control(edit: EditEffect, edits: dict[str, EditEffect]) -> EditEffect:
    if edit.plan.control is None:
        return edit
    control = edits[edit.plan.control]
    return replace(
        edit, borne_out=[m.key for m in CONCERNS if _agree(edit.change_in(m), control.change_in(m))]
    )


def _agree(change: Gap, control: Gap) -> bool:
    """Both are shown, the same way, and the control's is not clearly the smaller part of the change."""
    if not (change.direction and change.direction == control.direction):
        return False
    return max(abs(control.low or 0), abs(control.high or 0)) >= abs(change.value or 0) / 2


def _has_moved(sham: EditEffect) -> bool:
    moves_auc = sham.auc_change.is_shown and abs(sham.auc_change.value or 0) >= SHAM_AUC
    return moves_auc or sham.calls_changed >= SHAM_CALLS
