"""AUCs by DeLong's placements.

An image's placement is the share of the other class that it is ranked rightly against, with ties
counted half. Either class's mean placement is the AUC, and the variances of those two means add up
to DeLong's variance.

Scores are compared only within a block: a fold, since another model scored each fold, or a band of a
trend. The estimate is then a weighted sum of the blocks' AUCs.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ddicoco_bench.stats.averages import Average, average_over
from ddicoco_bench.stats.estimates import Design, Estimates, Influence
from ddicoco_bench.stats.sample import Flags, Floats, Members, Rows, Sample


class ClassSide(NamedTuple):
    """A group's images of one class. The two arrays have one entry for each of `average.rows`."""

    average: Average
    within_block: Floats | None = None  # Each image's share of its block; None for one block of equals.
    blocks_before: Rows | None = None  # How many of the group's blocks come before the image's.


class AucGroup(NamedTuple):
    negative: ClassSide
    positive: ClassSide
    trials: float


class Ranking:
    """One run's order of the images, as the step of the ROC curve that each lies on.

    Neighbours of one class share a step, since their order cannot change an AUC. So do tied scores.
    """

    def __init__(self, scores: Floats, labels: Flags, blocks: Rows | None = None) -> None:
        order = scores.argsort() if blocks is None else np.lexsort((scores, blocks))
        is_higher, is_other_class = _changes(scores.take(order)), _changes(labels.take(order))
        is_beside_tie = np.zeros(len(is_higher), bool)
        is_beside_tie[1:] |= ~is_higher[:-1]
        is_beside_tie[:-1] |= ~is_higher[1:]
        starts_step = is_higher & (is_other_class | is_beside_tie)
        if blocks is not None:
            starts_step |= _changes(blocks.take(order))
        self.steps = np.zeros(len(scores), np.intp)
        self.steps[order[1:]] = starts_step.cumsum()
        self.step_count = int(self.steps[order[-1]]) + 1


class Aucs:
    """The AUCs of some groups, laid out once for every run and model."""

    def __init__(self, groups: Sequence[AucGroup]) -> None:
        self.groups = groups
        parts = [(group.negative.average, group.positive.average) for group in groups]
        self.design = Design(parts, [group.trials for group in groups])

    def estimate(self, runs: Iterable[Ranking]) -> Estimates:
        return Estimates.over_runs(self.design, map(self.one_run, runs))

    def one_run(self, ranking: Ranking) -> tuple[Floats, Influence]:
        aucs, influence = [], []
        for group in self.groups:
            negative, positive = group.negative, group.positive
            negative_steps = ranking.steps.take(negative.average.rows)
            positive_steps = ranking.steps.take(positive.average.rows)
            positive_placements = _share_below(negative, negative_steps, positive_steps, ranking.step_count)
            negative_placements = 1 - _share_below(
                positive, positive_steps, negative_steps, ranking.step_count
            )
            if positive.blocks_before is not None and negative.blocks_before is not None:
                # The running shares have counted each earlier block as 1.
                positive_placements -= positive.blocks_before
                negative_placements += negative.blocks_before

            _, of_negatives = negative.average.mean_and_influence(negative_placements)
            auc, of_positives = positive.average.mean_and_influence(positive_placements)
            aucs.append(auc)
            influence += [of_negatives, of_positives]
        # Rounding error must not take an AUC past 1, or tell two equal AUCs apart.
        return np.round(aucs, 14), influence


def auc_group(sample: Sample, members: Members) -> AucGroup:
    """A group's AUC or, with folds, the mean of its AUCs in the folds that hold both classes."""
    is_positive = sample.labels.take(members.rows)
    negatives, positives = members.rows.compress(~is_positive), members.rows.compress(is_positive)
    if sample.folds is None and members.weights is None:
        negative, positive = (
            ClassSide(average_over(sample, negatives)),
            ClassSide(average_over(sample, positives)),
        )
        return AucGroup(negative, positive, _trials(negative, positive))

    folds = sample.fold_numbers
    # Folds count equally, unless weights make one hold more than its share of a reweighted group.
    importance = np.ones(folds[members.rows].max(initial=0) + 1)
    for rows in (negatives, positives):
        images = np.bincount(folds[rows], minlength=len(importance))
        weight = np.bincount(folds[rows], members.weights_of(rows), len(importance))
        importance *= weight / np.maximum(images, 1)
    return sum_of_block_aucs(sample, members, folds, importance / (importance.sum() or 1))


def sum_of_block_aucs(sample: Sample, members: Members, blocks: Rows, coefficients: Floats) -> AucGroup:
    """The sum over blocks b of coefficients[b] * AUC in b. A block that lacks a class must have 0."""
    is_used = coefficients != 0
    used_before = is_used.cumsum() - 1

    used_rows = members.rows[is_used[blocks[members.rows]]]

    def side(label: bool) -> ClassSide:
        rows = used_rows[sample.labels[used_rows] == label]
        own_blocks, weights = blocks[rows], members.weights_of(rows)
        within_block = weights / np.bincount(own_blocks, weights)[own_blocks]
        # A reweighted group's mix is set, so differences between its strata add no variance.
        strata = own_blocks if members.strata is None else members.strata[rows]
        average = average_over(sample, rows, coefficients[own_blocks] * within_block, strata)
        return ClassSide(average, within_block, used_before[own_blocks])

    negative, positive = side(False), side(True)
    return AucGroup(negative, positive, _trials(negative, positive, int(is_used.sum())))


def plain_auc(labels: Flags, scores: Floats) -> float:
    """One AUC without its uncertainty; NaN unless both classes are there."""
    if labels.all() or not labels.any():
        return np.nan
    negatives = np.sort(scores[~labels])
    lower, no_higher = (negatives.searchsorted(scores[labels], side) for side in ("left", "right"))
    return float(np.mean(lower + no_higher) / 2 / len(negatives))


def roc_curve(group: AucGroup, scores: Floats, false_positive_rates: Floats) -> Floats:
    """A plain group's sensitivity at each rate, as the mean over its folds."""

    def by_fold(side: ClassSide) -> list[Floats]:
        own = scores[side.average.rows]
        folds = side.blocks_before
        return [own] if folds is None else [own[folds == fold] for fold in np.unique(folds)]

    curves = []
    for negative, positive in zip(by_fold(group.negative), by_fold(group.positive), strict=True):
        cuts = np.append(np.inf, np.unique(np.concatenate([negative, positive]))[::-1])
        false, true = (1 - np.sort(own).searchsorted(cuts) / len(own) for own in (negative, positive))
        curves.append(np.interp(false_positive_rates, false, true))
    return np.mean(curves, axis=0)


def _share_below(side: ClassSide, steps: Rows, other_steps: Rows, step_count: int) -> Floats:
    """For each image of the other class, the share of this side below it, plus half of that level with it."""
    on_step = np.bincount(steps, side.within_block, step_count)
    before_step = np.zeros(step_count + 1, on_step.dtype)
    np.add.accumulate(on_step, out=before_step[1:])
    below_and_up_to = before_step.take(other_steps) + before_step[1:].take(other_steps)
    return np.divide(below_and_up_to, 2 * len(steps) if side.within_block is None else 2, dtype=float)


def _trials(negative: ClassSide, positive: ClassSide, blocks: int = 1) -> float:
    """Newcombe's form of Hanley and McNeil's variance, near an AUC of 1, as a number of yes/no outcomes."""
    blocks = max(blocks, 1)
    m, n = negative.average.patient_count / blocks, positive.average.patient_count / blocks
    return blocks * m * n / max((m + n + 2) / 4, 1)


def _changes(ordered: np.ndarray) -> Flags:
    return ordered[1:] != ordered[:-1]
