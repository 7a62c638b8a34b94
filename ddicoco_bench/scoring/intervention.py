"""How a model's scores change when the same lesions are edited. Every change is paired, run by run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.scoring.measures import Measure, rate_measure
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.scoring.scorer import grade
from ddicoco_bench.stats.estimates import Estimates
from ddicoco_bench.stats.intervals import holm
from ddicoco_bench.stats.rates import threshold_setters
from ddicoco_bench.stats.sample import Flags, Floats
from ddicoco_bench.stats.values import Gap, Interval

ORIGINAL, BOOST, DARKEN, SHAM = "original", "boost", "darken", "sham"
FADES = {BOOST: -0.5, "fade=0.25": 0.25, "fade=0.5": 0.5, "fade=0.75": 0.75}
VERSIONS = (ORIGINAL, *FADES, DARKEN, SHAM)
ON_TARGET = 0.05
# The sham has moved the model if it is shown to change the AUC by this much, or changes this share of calls.
SHAM_AUC, SHAM_CALLS = 0.005, 0.05


@dataclass(frozen=True, eq=False)
class Responses:
    """The first axis is `VERSIONS`, and the last is the benchmark's images, with NaN for those left out."""

    scores: Floats  # Its middle axis is the runs.
    intended: Floats
    reached: Floats
    reasons: dict[int, str]


@dataclass(frozen=True)
class Effect:
    """One edit in one group: edited minus original, at the original's threshold."""

    contrast: Interval  # The mean WCAG contrast that was reached.
    auc_change: Gap
    sensitivity_change: Gap
    specificity_change: Gap
    newly_missed: Interval  # The share of cancers that were caught, and are now missed.
    new_false_alarms: Interval  # The share of benign lesions that were cleared, and are now not.
    newly_missed_count: float
    new_false_alarm_count: float


@dataclass(frozen=True)
class Edit(Effect):
    """Its own fields are for all images. Their `p_holm` is adjusted over the edits, but for the sham."""

    on_target: float  # The share of images within 5% of the contrast that the edit aimed for.
    calls_changed: float
    groups: dict[str, Effect]


@dataclass(frozen=True)
class Effects:
    found_masks: bool
    left_out: dict[str, int]  # The images that could not be edited, by reason.
    contrast: Interval  # The mean before any edit.
    edits: dict[str, Edit]
    is_reliable: bool
    unedited: Grades = field(repr=False)
    files: Sequence[Path] = field(default=(), repr=False)  # The images, masks and models that were read.


def measure_effects(
    responses: Responses,
    benchmark: Benchmark,
    *,
    track: str,
    name: str,
    found_masks: bool,
    threshold: float | None,
    by: str | Sequence[str],
) -> Effects:
    left_out = dict(sorted(Counter(why.partition(":")[0] for why in responses.reasons.values()).items()))
    scored = np.asarray(np.isfinite(responses.scores).all(axis=(0, 1)))
    if not scored.any():
        raise InputError(f"No image could be edited: {some(left_out)}.")
    versions = [
        Predictions(benchmark, track, scored, scores[:, scored], (), name) for scores in responses.scores
    ]
    unedited = grade(versions[0], threshold, by)
    before, layout = unedited.model, unedited.model.layout
    reported = {key: group for key, group in layout.plan.groups.items() if group.is_reported}
    means = rate_measure(layout.sample, reported, np.ones(len(layout.rows), bool), "edited", are_binary=False)

    def mean_contrasts(version: int) -> dict[str, Interval]:
        tests = means.differences(means.estimator.estimate([responses.reached[version, layout.rows]]))
        return {key: Interval(test.value, test.low, test.high, test.reason) for key, test in tests.items()}

    edits = {}
    for number, edit_name in enumerate(VERSIONS[1:], 1):
        after = ScoredModel(versions[number], layout, like=before)
        groups = _effects(before, after, mean_contrasts(number))
        error = responses.reached[number, layout.rows] / responses.intended[number, layout.rows] - 1
        edits[edit_name] = Edit(
            **vars(groups[ALL]),
            on_target=float(np.mean(np.abs(error) <= ON_TARGET)),
            calls_changed=float(np.mean(after.called != before.called)),
            groups=groups,
        )
    sham = edits[SHAM]
    has_moved = sham.auc_change.is_shown and abs(sham.auc_change.value or 0) >= SHAM_AUC
    is_reliable = not has_moved and sham.calls_changed < SHAM_CALLS
    return Effects(found_masks, left_out, mean_contrasts(0)[ALL], _adjusted(edits), is_reliable, unedited)


def _effects(before: ScoredModel, after: ScoredModel, contrasts: dict[str, Interval]) -> dict[str, Effect]:
    layout, labels = before.layout, before.layout.sample.labels

    def change(measure: Measure, edited: Sequence, original: Sequence) -> dict[str, Gap]:
        estimator = measure.estimator
        runs = zip(map(estimator.one_run, edited), map(estimator.one_run, original), strict=True)
        differences = measure.differences(Estimates.of_changes(estimator.design, runs))
        return {
            key: Gap(**vars(each), name=layout.plan.groups[key].name, kind="edit")
            for key, each in differences.items()
        }

    def count(images: Flags, key: str) -> float:
        return round(float(images[:, layout.plan.groups[key].members.rows].sum(axis=1).mean()), 6)

    auc = change(layout.auc, after.rankings, before.rankings)
    rates = (layout.sensitivity, layout.specificity)
    sensitivity, specificity = (change(rate, list(after.is_right), list(before.is_right)) for rate in rates)
    if before.threshold.rule == "fitted":
        # The cancer that sets a threshold is only just caught, so mere noise loses it half of the time.
        setters = threshold_setters(layout.sample, before.runs, before.called)
        spared = change(layout.sensitivity, list(after.is_right | setters), list(before.is_right))
        sensitivity = {key: _allowing_for(gap, spared[key]) for key, gap in sensitivity.items()}
    newly_wrong = before.is_right & ~after.is_right
    missed, alarms = (rate.intervals(rate.estimator.estimate(newly_wrong)) for rate in rates)
    return {
        key: Effect(
            contrasts[key],
            auc[key],
            sensitivity[key],
            specificity[key],
            missed[key],
            alarms[key],
            count(newly_wrong & labels, key),
            count(newly_wrong & ~labels, key),
        )
        for key in auc
    }


def _allowing_for(seen: Gap, other: Gap) -> Gap:
    """The value that was seen, with an interval and a test that hold under either way of counting."""
    if seen.p is None or other.p is None:
        return seen
    limits = [limit for limit in (seen.low, seen.high, other.low, other.high) if limit is not None]
    is_same_sign = (seen.value or 0) * (other.value or 0) > 0
    p = max(seen.p, other.p) if is_same_sign else 1.0
    return replace(seen, low=min(limits), high=max(limits), p=p)


def _adjusted(edits: dict[str, Edit]) -> dict[str, Edit]:
    edits = dict(edits)
    for measure in ("auc_change", "sensitivity_change", "specificity_change"):
        changes = {name: getattr(edit, measure) for name, edit in edits.items() if name != SHAM}
        for name, p in holm({name: gap.p for name, gap in changes.items() if gap.p is not None}).items():
            edits[name] = replace(edits[name], **{measure: replace(changes[name], p_holm=p)})
    return edits
