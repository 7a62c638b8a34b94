"""What a sign-off rests on, by simulation: the further metrics, requirements, and a user's own splits.

    python benchmarks/sign_off.py [REPEATS]

Each trial draws new patients, labels and scores. The truths come from two million images drawn alike.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ddicoco_bench import score
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.scoring.keys import estimates_of
from ddicoco_bench.stats.auc import plain_auc

JUST = 1e-6


class Case(NamedTuple):
    images: int = 656
    prevalence: float = 0.26
    images_a_patient: int = 1
    dark_share: float = 0.4
    dark_loss: float = 0.0  # Of skill, in units of the scores' deviation.
    threshold: float = 0.5
    runs: int = 1
    splits: str = ""  # "five 80/20", or "3 by 5 folds".


CASES = [
    Case(),
    Case(dark_loss=0.8),
    Case(images=300, dark_share=0.2),
    Case(images=5000, prevalence=0.02, threshold=2),
    Case(prevalence=0.7, threshold=-0.3),
    Case(images=1500, images_a_patient=15),
    Case(runs=3),
    Case(splits="five 80/20"),
    Case(splits="five 80/20", images_a_patient=4, dark_loss=0.8),
    Case(splits="3 by 5 folds"),
]


def draw(rng, case):
    """A benchmark, and a function that gives a new model's scores, which share half their noise."""
    patients = np.arange(case.images) // case.images_a_patient

    def by_patient():
        return (rng.normal(size=case.images) + rng.normal(size=case.images)[patients]) / np.sqrt(2)

    is_dark, labels = (
        rng.random(case.images)[patients] < case.dark_share,
        by_patient() < ndtri(case.prevalence),
    )
    table = pd.DataFrame(
        {"image_id": np.char.mod("i%07d", np.arange(case.images)), "label": labels * 1, "fold": 0}
    )
    table = table.assign(skin_tone=np.where(is_dark, "V-VI", "I-II"), cluster=patients)
    lasting = by_patient() / np.sqrt(2) + (1.3 - case.dark_loss * is_dark) * labels
    return Benchmark("drawn", table), lambda: lasting + by_patient() / np.sqrt(2)


def plain_metrics(labels, scores, threshold):
    called = scores >= threshold
    caught, cleared = called[labels].mean(), 1 - called[~labels].mean()
    return {
        "auc": plain_auc(labels, scores),
        "sensitivity": caught,
        "specificity": cleared,
        "balanced_accuracy": (caught + cleared) / 2,
        "ppv": labels[called].mean(),
        "npv": 1 - labels[~called].mean(),
        "f1": 2 * (called & labels).sum() / (called.sum() + labels.sum()),
        "called_malignant": called.mean(),
    }


def truths_of(case, images=2_000_000):
    benchmark, model = draw(np.random.default_rng(1), case._replace(images=images))
    scores, is_dark = model(), (benchmark.table["skin_tone"] == "V-VI").to_numpy()
    everyone, dark, light = (
        plain_metrics(benchmark.labels[own], scores[own], case.threshold)
        for own in (slice(None), is_dark, ~is_dark)
    )
    truths = {f"{name}/all": value for name, value in everyone.items()}
    truths |= {f"{name}/skin_tone_V-VI": value for name, value in dark.items()}
    truths |= {f"{name}_gap/skin_tone": (dark[name] - light[name]) * bool(case.dark_loss) for name in dark}
    odds = max(abs(truths[f"{name}_gap/skin_tone"]) for name in ("sensitivity", "specificity"))
    return truths | {"equalised_odds/skin_tone": odds}


def tested_images(rng, case):
    if case.splits == "five 80/20":
        return [rng.permutation(case.images) < case.images / 5 for _ in range(5)]
    if case.splits:
        return [
            folds == fold
            for folds in (rng.permutation(case.images) % 5 for _ in range(3))
            for fold in range(5)
        ]
    return [np.ones(case.images, bool)] * case.runs


def trial(rng, case, truths):
    benchmark, model = draw(rng, case)
    runs = [pd.Series(model(), benchmark.table["image_id"])[tested] for tested in tested_images(rng, case)]
    result = score(
        runs, benchmark=benchmark, threshold=case.threshold, track="splits" if case.splits else "ood"
    )
    found, estimates = {}, estimates_of(result)
    for key, truth in truths.items():
        if (interval := estimates[key].interval).value is not None:
            found["covers", key] = interval.low <= truth <= interval.high
            found["a just false >= is met", key] = interval.low >= truth + JUST
            found["a just false <= is met", key] = interval.high <= truth - JUST
            found["one true by 0.1 is met", key] = interval.low >= truth - 0.1
    return found


def simulate(case, repeats, images=2_000_000):
    rng, truths = np.random.default_rng(0), truths_of(case, images)
    trials = [trial(rng, case, truths) for _ in range(repeats)]
    return (
        100
        * pd.DataFrame(trials, columns=pd.MultiIndex.from_tuples(sorted(set().union(*trials))))
        .astype(float)
        .mean()
    )


if __name__ == "__main__":
    for case in CASES:
        shares = simulate(case, int(sys.argv[1]) if sys.argv[1:] else 1000)
        print(case)
        for kind, own in shares.groupby(level=0):
            print(
                f"  {kind}: {own.min():.1f} ({own.idxmin()[1]}) to {own.max():.1f} ({own.idxmax()[1]})",
                flush=True,
            )
