"""From what a user names to a benchmark."""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ddicoco_bench.benchmark.ddicoco import DDI_COCO
from ddicoco_bench.benchmark.manifest import find_table, load_folder, load_frame
from ddicoco_bench.benchmark.milk10k import MILK10K
from ddicoco_bench.benchmark.prepared import load_prepared, prepared_benchmark
from ddicoco_bench.benchmark.table import Benchmark, BuiltIn
from ddicoco_bench.errors import InputError, kind
from ddicoco_bench.files.paths import PathLike, optional_path
from ddicoco_bench.files.reading import HubDataset

BenchmarkSource = Benchmark | PathLike | pd.DataFrame | HubDataset | None
BUILT_IN = {declared.name: declared for declared in (DDI_COCO, MILK10K)}


def load_benchmark(benchmark: BenchmarkSource = None, *, annotations: PathLike | None = None) -> Benchmark:
    """DDI-CoCo by default, `"milk10k"`, a folder with a manifest, a prepared dataset, or a DataFrame.

    A folder with a manifest wins over a built-in benchmark of its name. No image is opened or downloaded.
    Load it once to score many models on it.

    >>> len(load_benchmark("ddicoco-demo"))
    480
    """
    if declared := built_in_named(benchmark):
        return declared.read(optional_path(annotations, "annotations"))
    match benchmark:
        case Benchmark():
            return benchmark
        case pd.DataFrame() | HubDataset():
            return load_frame(benchmark)
        case str() | os.PathLike():
            folder = Path(benchmark).expanduser()
            return _prepared(folder, annotations) if prepared_benchmark(folder) else load_folder(folder)
    raise InputError(f"A benchmark is a name, a folder or a DataFrame, not {kind(benchmark)}.")


def _prepared(folder: Path, annotations: PathLike | None) -> Benchmark:
    """A built-in benchmark knows more than its dataset holds, such as its near-duplicates."""
    own = load_prepared(folder)
    if declared := BUILT_IN.get(own.name):
        built_in = declared.read(optional_path(annotations, "annotations"))
        return replace(built_in, folder=folder) if built_in.fingerprint == own.fingerprint else own
    return own


def built_in_named(benchmark: BenchmarkSource) -> BuiltIn | None:
    """The built-in benchmark that `load_benchmark` would read, if any."""
    if benchmark is None:
        return DDI_COCO
    if not isinstance(benchmark, str | os.PathLike) or find_table(Path(benchmark), "manifest"):
        return None
    return BUILT_IN.get(str(Path(benchmark)).lower())
