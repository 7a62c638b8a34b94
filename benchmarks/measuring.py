"""Timing helpers and drawn tables that the benchmark scripts share."""

import os
import statistics
import subprocess
import sys
import time

import numpy as np
import pandas as pd

COMMAND = [sys.executable, "-m", "ddicoco_bench"]


def race(contenders, rounds):
    """Each function's median seconds. They take turns, so that a busy moment slows them all."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def run_process(arguments, **options):
    """Seconds and peak megabytes of a command that must succeed."""
    # A child's peak starts at its parent's size, so a small process in between does the measuring.
    meter = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", meter, *map(os.fspath, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return tuple(map(float, done.stdout.split()))


def draw_table(rows, seed=0):
    """A table shaped like DDI-CoCo's, with scores of AUC about 0.75."""
    rng = np.random.default_rng(seed)
    label = (rng.random(rows) < 0.26).astype(int)
    contrast = 1 + rng.gamma(2, 0.3, rows)
    return pd.DataFrame(
        {
            "image_id": [f"img{number:07d}" for number in rng.permutation(rows)],
            "label": label,
            "diagnosis": [f"kind-{kind}" for kind in rng.zipf(1.5, rows) % 39 * 2 + label],
            "skin_tone": rng.choice(["I-II", "III-IV", "V-VI"], rows),
            "patient_id": rng.integers(rows * 3, size=rows),
            "contrast": contrast,
            "contrast_group": np.where(contrast > np.median(contrast), "high", "low"),
            "wcag_group": np.where(contrast + rng.normal(0, 0.1, rows) > np.median(contrast), "high", "low"),
            "score": 1 / (1 + np.exp(-rng.normal(label * 0.95))),
        }
    )


def write_benchmark(folder, table):
    """Write a drawn table as a benchmark without images; returns its predictions file."""
    folder.mkdir(parents=True, exist_ok=True)
    table[["image_id", "label", "diagnosis", "skin_tone", "patient_id"]].to_csv(
        folder / "manifest.csv", index=False
    )
    table[["image_id", "contrast", "contrast_group"]].to_csv(folder / "contrast.csv", index=False)
    table[["image_id", "score"]].sample(frac=1, random_state=0).to_csv(
        folder / "predictions.csv", index=False
    )
    return folder / "predictions.csv"


def same_group(first, second):
    """The share of two series of contrasts that fall alike, when each is split at its own median."""
    return ((first > first.median()) == (second > second.median())).mean()
