"""`load`: the prepared dataset, from any working folder."""

from pathlib import Path
from typing import Any

import datasets

from ddicoco_bench.benchmark.loading import BUILT_IN
from ddicoco_bench.benchmark.prepared import prepared_benchmark, remembered
from ddicoco_bench.benchmark.table import DDICOCO
from ddicoco_bench.dataset.preparing import prepare
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.cache import cache_folder
from ddicoco_bench.files.paths import PathLike


def load(
    name: str | None = None, *, benchmark: str = DDICOCO, path: PathLike | None = None, **options: Any
) -> Any:
    """`load_dataset` on the prepared folder: all images as `test` or, with `fold0` to `fold4`, that split.

    `benchmark` is `ddicoco` or `milk10k`. The folder is `path`, else the one of the benchmark's name here,
    else its last one prepared. With none, one is prepared in the cache: DDI-CoCo's from `DDICOCO_IMAGES`.
    `options`, such as `split` and `streaming`, go to `load_dataset`.
    """
    folder = _find(benchmark) if path is None else Path(path).expanduser()
    if prepared_benchmark(folder) is None:
        raise InputError(f"{folder} was not written by `ddicoco-bench prepare`.")
    return datasets.load_dataset(str(folder.resolve()), name, **options)


def _find(benchmark: str) -> Path:
    if not (declared := BUILT_IN.get(str(benchmark).lower())):
        raise InputError(f"benchmark= is {' or '.join(BUILT_IN)}. Give any other's prepared folder to path=.")
    for folder in (Path(declared.name), *remembered()):
        if prepared_benchmark(folder) == declared.name:
            return folder
    try:
        images = declared.find_images()
    except InputError as error:
        raise InputError(f"No prepared dataset was found. Run `ddicoco-bench prepare`.\n{error}") from error
    return prepare(images, cache_folder() / declared.name, benchmark=declared.read(None))
