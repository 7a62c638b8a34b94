"""Whole `score` and `table` processes on large tables, beside pandas reading and joining the same files.

python benchmarks/large_tables.py [ROWS]
"""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import COMMAND, run_process

from ddicoco_bench.benchmark.contrast_file import contrast_table

PANDAS = (
    "import pandas as pd; a, b, c = map(pd.read_csv, ('manifest.csv', 'contrast.csv', 'predictions.csv'));"
    "a.merge(b, on='image_id').merge(c, on='image_id')"
)


def draw(folder, rows, seed=0):
    """Like ISIC 2024: hundreds of images a patient, and each file in its own order."""
    rng = np.random.default_rng(seed)
    labels, patients = rng.random(rows) < 0.05, rng.integers(max(rows // 385, 50), size=rows)
    ids = np.char.mod("ISIC_%07d", rng.choice(10**7, rows, replace=False))
    manifest = pd.DataFrame(
        {"image_id": ids, "label": labels * 1, "patient_id": np.char.mod("IP_%07d", patients)}
    )
    manifest["diagnosis"] = np.char.add(
        np.where(labels, "cancer ", "spot "), rng.integers(10, size=rows).astype(str)
    )
    manifest.assign(
        skin_tone=patients % 6 + 1, site=np.char.mod("site %d", rng.integers(1000, size=rows))
    ).to_csv(folder / "manifest.csv", index=False)
    skin = rng.integers(120, 240, (rows, 3))
    contrast = contrast_table(ids, (skin * rng.uniform(0.3, 0.95, (rows, 1))).round(), skin)
    contrast.sample(frac=1, random_state=1).to_csv(folder / "contrast.csv", index=False)
    scores = 1 / (1 + np.exp(2 - rng.normal(size=rows) - 1.5 * labels))
    predictions = pd.DataFrame({"image_id": ids, "score": scores}).sample(frac=1, random_state=2)
    predictions.to_csv(folder / "predictions.csv", index=False)
    return predictions


def compare(jobs, folder, repeats=3):
    """In turn, so that a busy moment slows all alike. Ratios are to the first job."""
    runs = [
        {name: run_process(command, cwd=folder) for name, command in jobs.items()} for _ in range(repeats)
    ]
    medians = {name: statistics.median(run[name][0] for run in runs) for name in jobs}
    for name, seconds in medians.items():
        ratio = seconds / next(iter(medians.values()))
        print(f"  {name}: {seconds:.2f} s ({ratio:.2f} times), {runs[0][name][1]:.0f} MB", flush=True)


if __name__ == "__main__":
    score = [*COMMAND, "score", "predictions.csv", "--benchmark", "."]
    for rows in list(map(int, sys.argv[1:])) or [656, 400_000, 1_000_000]:
        with tempfile.TemporaryDirectory() as scratch:
            predictions = draw(Path(scratch), rows)
            print(f"{rows:,} rows")
            jobs = {
                "pandas": [sys.executable, "-c", PANDAS],
                "score": score,
                "score --json": [*score, "--json"],
            }
            compare(jobs | ({"score --by": [*score, "--by", "site"]} if rows == 400_000 else {}), scratch)
            if rows < 10_000:
                noise = np.random.default_rng(0).normal(0, 0.1, (100, rows))
                for number, own in enumerate(noise):
                    predictions.assign(score=predictions["score"] + own).to_csv(
                        Path(scratch, f"{number}.csv"), index=False
                    )
                table = [*COMMAND, "table", *(f"{number}.csv" for number in range(100)), "--benchmark", "."]
                compare(
                    {"score": score, "table of 100": table, "table of 100 --json": [*table, "--json"]},
                    scratch,
                )
