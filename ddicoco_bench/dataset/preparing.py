"""`prepare`: check the user's images, and write a folder that stock `load_dataset` opens."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import datasets
from datasets.exceptions import DatasetGenerationError

from ddicoco_bench.benchmark.images import image_source, require_images
from ddicoco_bench.benchmark.loading import BenchmarkSource, load_benchmark
from ddicoco_bench.benchmark.prepared import MARKER, is_ours, mark, remember
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.dataset.builder import BenchmarkBuilder
from ddicoco_bench.dataset.card import write_card
from ddicoco_bench.errors import raise_faults
from ddicoco_bench.files.atomic import atomic_folder
from ddicoco_bench.files.cache import sha256_of
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.files.paths import PathLike
from ddicoco_bench.progress import map_on_cores, tell


def prepare(
    images: PathLike | None = None,
    out: PathLike | None = None,
    *,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
) -> Path:
    """Write the dataset folder from the images' zip or folder, and return its path. Nothing is uploaded.

    By default `out` is `ddicoco` or `milk10k`, and `NAME-dataset` for a benchmark of your own.
    """
    loaded = load_benchmark(benchmark, annotations=annotations)
    folder = Path(out or (loaded.name if loaded.built_in else f"{loaded.name}-dataset")).expanduser()
    files = require_images(loaded, images)
    if loaded.built_in:
        loaded.built_in.check_images(loaded, image_source(loaded, images))
    with atomic_folder(folder, ours=is_ours, marker=MARKER) as draft:
        mark(draft, loaded)
        write_card(draft, loaded, _write_shards(draft, loaded, files))
    if loaded.built_in:
        try:
            remember(folder)
        except OSError as error:
            tell(
                f"The cache cannot be written ({error.strerror}), so `load()` will need path={str(folder)!r}."
            )
    return folder


def _write_shards(folder: Path, benchmark: Benchmark, files: list[StoredFile]) -> dict[str, list[str]]:
    build = folder / "build"
    builder = BenchmarkBuilder(benchmark, files, str(build))
    with _plain_datasets():
        builder.download_and_prepare(str(build / "out"), file_format="parquet")
    raise_faults("The images", builder.faults[:50])
    (folder / "data").mkdir()
    shards: dict[str, list[str]] = {}
    written = sorted((build / "out").glob("*.parquet"))
    for shard, checksum in zip(written, map_on_cores(sha256_of, written, "Naming files"), strict=True):
        fold = shard.stem.split("-")[1]
        # `load_dataset` keys its cache on these names, not on the files: new rows need new names.
        name = f"data/{fold}-{checksum[:16]}.parquet"
        shard.rename(folder / name)
        shards.setdefault(fold, []).append(name)
    shutil.rmtree(build)
    return shards


@contextmanager
def _plain_datasets() -> Iterator[None]:
    """Without the library's own progress bars, and with a full disk reported as what it is."""
    had_bars = datasets.is_progress_bar_enabled()
    datasets.disable_progress_bars()
    try:
        yield
    except (DatasetGenerationError, ValueError) as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, OSError):
            cause = cause.__context__
        raise cause or error from None
    finally:
        if had_bars:
            datasets.enable_progress_bars()
