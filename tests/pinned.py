"""Results of every kind on drawn scores, whose JSON is pinned in `pinned.json.gz`.

    python tests/pinned.py

That pins them afresh. Within a version of the JSON, do so only to add keys or to mend a statistic.
"""

import gzip
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from drawing import drawn_scores

from ddicoco_bench import agreement, compare, intervene, load_benchmark, score, table
from ddicoco_bench.benchmark.demo import draw_benchmark

PINNED_FILE = Path(__file__).with_name("pinned.json.gz")
WORDS = ("verdict", "answers", "caveats")


def darkness(images):
    return [-np.asarray(image)[40:56, 40:56].std() - np.asarray(image)[30:66].mean() / 50 for image in images]


def results(folder):
    """No two images share a patient."""
    draw_benchmark(folder, images=300)
    pd.read_csv(folder / "manifest.csv").drop(columns="patient_id").to_csv(
        folder / "manifest.csv", index=False
    )
    benchmark, contrast = load_benchmark(folder), pd.read_csv(folder / "contrast.csv")
    one, runs = drawn_scores(benchmark, 9, 2), [drawn_scores(benchmark, seed) for seed in range(3)]
    noise = np.random.default_rng(0).normal(0, 0.05, len(contrast))
    return {
        "score": score(one, benchmark=benchmark, by="delta_e:10", cross=True),
        "runs": score(runs, benchmark=benchmark, track="finetune", threshold=0.6),
        "answers": score(one.round(0)[:280], benchmark=benchmark, allow_missing=True),
        "compare": compare(one, runs, benchmark=benchmark, threshold=0.5),
        "table": table({"one": one, "runs": runs, "answers": one.round(0)}, benchmark=benchmark),
        "intervene": intervene(darkness, benchmark=benchmark, masks=folder / "masks"),
        "agreement": agreement(contrast, contrast.assign(contrast=contrast["contrast"] + abs(noise))),
    }


def leaves(value, path=""):
    """Each number or name by its path, without the sentences, which are free to change."""
    if not isinstance(value, dict | list):
        return {path: float(f"{value:.10g}") if isinstance(value, float) else value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        leaf: item
        for key, part in parts
        if not (key in WORDS and isinstance(part, list))
        for leaf, item in leaves(part, f"{path}/{key}").items()
    }


def pinned_values(scratch):
    return leaves({name: json.loads(result.to_json()) for name, result in results(scratch / "drawn").items()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PINNED_FILE.write_bytes(gzip.compress(json.dumps(pinned_values(Path(scratch))).encode(), mtime=0))
