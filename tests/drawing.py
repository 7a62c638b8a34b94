"""Inputs that tests draw for themselves."""

import sys

import numpy as np
import pandas as pd

from ddicoco_bench import load_benchmark

COMMAND = [sys.executable, "-m", "ddicoco_bench"]


def drawn_scores(benchmark, seed=0, skill=1.0):
    noise = np.random.default_rng(seed).normal(size=len(benchmark))
    chances = 1 / (1 + np.exp(-noise - skill * benchmark.labels))
    return pd.DataFrame({"image_id": benchmark.table["image_id"], "score": chances})


def write_benchmark(folder, **columns):
    """A benchmark without images. Ids are numbered as DDI's, unless given."""
    folder.mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame(columns)
    table = table if "image_id" in table else table.assign(image_id=[f"{i + 1:06d}" for i in table.index])
    table.drop(columns="contrast", errors="ignore").to_csv(folder / "manifest.csv", index=False)
    if "contrast" in table:
        table[["image_id", "contrast"]].to_csv(folder / "contrast.csv", index=False)
    return load_benchmark(folder)


def saved(frame, path, **options):
    frame.to_csv(path, index=False, **options)
    return path


def numbers(result):
    """A result without the names of its files."""
    return {key: value for key, value in result.to_dict().items() if key not in ("sources", "notes")}
