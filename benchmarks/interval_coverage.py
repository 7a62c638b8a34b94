"""How often the intervals hold the truth, a gap is reported that is not there, and one is found that is.

    python benchmarks/interval_coverage.py [REPEATS]

Scores are binormal, on DDI-CoCo's real groups, folds and near-duplicates, or on drawn patients of
uneven sizes. Each run has its own share of the noise, and its own skill in each group. The threshold
is fitted. One or two runs are taken as fixed, so their truth is that of those runs.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ddicoco_bench import load_benchmark
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.metrics import AUC, CONCERNS, PRIMARY_CONCERNS, SENSITIVITY
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.stats.intervals import limits, limits_of_lowest, paired_tests

PLANTED_GAP = 0.8  # In units of the scores' deviation. It takes an AUC of 0.80 to 0.61.


class Case(NamedTuple):
    images: str = "ddi"  # Or "uneven", or "few".
    track: str = "ood"
    runs: int = 1
    correlation: float = 0.5  # Between two runs' scores of one image.
    skill_spread: float = 0.0  # The deviation of a run's skill, in units of the scores' deviation.
    auc: float = 0.8


def uneven_patients(patients=20, largest=30, others=2):
    """In each class and skin tone, one patient has many images and the rest have few."""
    sizes = [largest] + [others] * (patients - 1)
    groups = list(product((0, 1), ("I-II", "V-VI")))
    table = pd.DataFrame(
        np.repeat(np.array(groups, object), sum(sizes), axis=0), columns=["label", "skin_tone"]
    )
    table["cluster"] = np.repeat(np.arange(len(groups) * patients), sizes * len(groups))
    table = table.assign(image_id=table.index.astype(str), fold=table["cluster"] % 5).astype({"label": int})
    return Benchmark("uneven", table)


def few_cancers():
    """Twelve in each fold, which is nearly the fewest that a threshold is fitted on."""
    return replace(uneven_patients(patients=30, largest=1, others=1), name="few")


def as_model(layout, runs):
    track = "ood" if layout.sample.folds is None else "finetune"
    in_table_order = runs[:, layout.rows.argsort()]
    return ScoredModel(
        Predictions(layout.benchmark, track, layout.scored, in_table_order, ()), layout, layout.options
    )


def draw_noise(rng, patients, case):
    """Runs by images, of variance 1. Two images of a patient correlate 0.5, and near-duplicates fully."""
    noise = rng.normal(size=(2 * case.runs + 1, patients.max() + 1))[:, patients]
    if case.images == "uneven":
        noise = (noise + rng.normal(size=noise.shape)) / np.sqrt(2)
    return np.sqrt(case.correlation) * noise[0] + np.sqrt(1 - case.correlation) * noise[1:]


def draw_skill(rng, layout, case):
    """Runs by images. The run as a whole, and each primary factor, add equal parts of the spread."""
    levels = [g.codes for g in layout.groupings if g.factor.is_primary]
    levels.append(np.zeros_like(levels[0]))
    spread = case.skill_spread / np.sqrt(len(levels))
    own = sum(rng.normal(0, spread, (2 * case.runs, 4))[:, codes] for codes in levels)
    return ndtri(case.auc) * np.sqrt(2 + case.skill_spread**2) + own


def true_values(model, skill, case):
    """For each metric, its true value in each group; for a rate, at the thresholds that were fitted."""
    sample = model.layout.sample
    thresholds = np.reshape(model.threshold.values, (case.runs, -1))
    thresholds = thresholds[:, np.zeros_like(sample.patients) if sample.folds is None else sample.folds]
    by_image = {"auc": ndtr(skill / np.sqrt(2)), "sensitivity": ndtr(skill - thresholds)}
    by_image["specificity"] = ndtr(thresholds)
    truths = {}
    for metric in CONCERNS:
        means = by_image[metric.key].mean(axis=0)
        groups = model.measure(metric).estimator.groups
        averages = [group.positive.average for group in groups] if metric is AUC else groups
        truths[metric] = np.array([np.average(means[a.rows], weights=a.shares) for a in averages])
        if model.covers_training_noise:
            truths[metric][:] = case.auc if metric is AUC else truths[metric][0]
    return truths


def one_trial(rng, layout, case):
    """Whether each interval holds its truth, by kind and key."""
    skills = np.split(draw_skill(rng, layout, case), 2)
    noises = np.split(draw_noise(rng, layout.sample.patients, case), 2)
    model, rival = (
        as_model(layout, n + s * layout.sample.labels) for n, s in zip(noises, skills, strict=True)
    )
    truths, rival_truths = true_values(model, skills[0], case), true_values(rival, skills[1], case)
    held, shown = {}, {}
    for metric in CONCERNS:
        measure, truth = model.measure(metric), truths[metric]
        paired = model.estimates(metric).minus(rival.estimates(metric))
        gaps = model.gaps(metric)
        changes = measure.gaps(paired, {k: layout.plan.gaps[k] for k in gaps if gaps[k].p_holm}, paired=True)
        for kind, found, true in (("", gaps, truth), ("paired ", changes, truth - rival_truths[metric])):
            for key, gap in found.items():
                if gap.p is not None:
                    plan = layout.plan.gaps[key]
                    plus, minus = (
                        sum(true[measure.index[g]] for g in side) for side in (plan.plus, plan.minus)
                    )
                    column = gap.kind if gap.kind in ("primary", "equal_mix", "shift") else "other"
                    held[metric.key, "paired" if kind else column, key] = gap.low <= plus - minus <= gap.high
        shown[metric.key] = any(gap.is_shown for gap in gaps.values() if gap.kind == "primary")

    aucs, truth, index = model.estimates(AUC), truths[AUC], layout.measure(AUC).index
    _, low, high = limits(aucs)
    for key, row in index.items():
        if layout.plan.groups[key].is_reported:
            held["auc", "groups", key] = low[row] <= truth[row] <= high[row]
    rows = layout.measure(SENSITIVITY).index
    for key, interval in model.intervals(SENSITIVITY).items():
        if interval.value is not None and layout.plan.groups[key].is_reported:
            held["sensitivity", "groups", key] = (
                interval.low <= truths[SENSITIVITY][rows[key]] <= interval.high
            )
    primary = [index[key] for key in layout.primary_groups]
    lowest = limits_of_lowest(aucs, primary)
    held["auc", "worst", ""] = lowest[0] <= truth[primary].min() <= lowest[1]
    overall = paired_tests(aucs.minus(rival.estimates(AUC)), np.eye(1, len(index)))
    held["auc", "paired", "all"] = overall.low[0] <= truth[0] - rival_truths[AUC][0] <= overall.high[0]
    if model.covers_training_noise or not case.skill_spread:
        held["verdict", "auc", ""], held["verdict", "sensitivity", ""] = shown["auc"], shown["sensitivity"]
        held["verdict", "any", ""] = any(shown.values())
    harmed = (layout.table["skin_tone"] == "V-VI").to_numpy()
    unfair = as_model(layout, noises[0] + (skills[0] - PLANTED_GAP * harmed) * layout.sample.labels)
    for metric in PRIMARY_CONCERNS:
        held["power", metric.key, ""] = unfair.gaps(metric)["skin_tone"].direction < 0
    return held


def simulate(benchmark, case, repeats, seed=0):
    """Percentages by metric, kind and key: of intervals that hold, or of verdicts that report a gap."""
    rng = np.random.default_rng([seed, *(sum(str(part).encode()) for part in case)])
    layout = Layout(
        benchmark, np.ones(len(benchmark), bool), ScoringOptions(), by_fold=case.track == "finetune"
    )
    trials = [one_trial(rng, layout, case) for _ in range(repeats)]
    return pd.Series({key: 100 * np.mean([trial[key] for trial in trials]) for key in trials[0]})


def summarise(job):
    case, repeats = job
    images = {"ddi": load_benchmark, "uneven": uneven_patients, "few": few_cancers}[case.images]
    shares = simulate(images(), case, repeats)
    ranges = shares.groupby(level=[0, 1], sort=False).agg(["min", "max"])
    return ranges.reset_index(names=["metric", "kind"]).assign(**case._asdict())


CASES = [
    *(Case(track=track, auc=auc) for track in ("ood", "finetune") for auc in (0.55, 0.7, 0.9)),
    *(Case("ddi", "ood", *rest) for rest in product((2, 3, 5, 10), (0.2, 0.8), (0, 0.3))),
    *(Case("ddi", "finetune", runs, 0.5, 0.15) for runs in (2, 3, 5)),
    *(Case("uneven", "ood", runs, 0.5, spread) for runs, spread in ((1, 0), (2, 0), (5, 0.15))),
    Case("uneven", "finetune"),
    *(Case("few", "finetune", runs) for runs in (1, 3)),
]

if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 2000
    with ProcessPoolExecutor() as pool:
        found = pd.concat(pool.map(summarise, product(CASES, [repeats])))
    print(found.round(1).to_csv(index=False))
    found["set"] = found["images"].where(found["images"] != "ddi", found["runs"].map("{:2} runs".format))
    extremes = found.groupby(["metric", "kind", "set"]).agg({"min": "min", "max": "max"})
    print(extremes.apply(lambda row: "{:.1f} to {:.1f}".format(*row), axis=1).unstack().to_string())
