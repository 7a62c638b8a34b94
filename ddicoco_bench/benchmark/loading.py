"""From what a user names to a benchmark."""

import os
from pathlib import Path

import pandas as pd

from ddicoco_bench.benchmark.ddicoco import load_ddicoco
from ddicoco_bench.benchmark.manifest import load_folder, load_frame
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, kind
from ddicoco_bench.files.paths import PathLike, optional_path

BenchmarkSource = Benchmark | PathLike | pd.DataFrame | None


def load_benchmark(benchmark: BenchmarkSource = None, *, annotations: PathLike | None = None) -> Benchmark:
    """The benchmark in a folder, in a DataFrame with a manifest's columns or, by default, DDI-CoCo.

    No image is opened. Load it once to score many models on it.

    >>> len(load_benchmark("ddicoco-demo"))
    480
    """
    match benchmark:
        case None:
            return load_ddicoco(optional_path(annotations, "annotations"))
        case Benchmark():
            return benchmark
        case pd.DataFrame():
            return load_frame(benchmark)
        case str() | os.PathLike():
            return load_folder(Path(benchmark).expanduser())
    raise InputError(f"A benchmark is a folder or a DataFrame, not {kind(benchmark)}.")
