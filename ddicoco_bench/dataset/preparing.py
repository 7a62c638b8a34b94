"""`prepare`: check the user's images, and write a folder that stock `load_dataset` opens."""

from pathlib import Path

from ddicoco_bench.benchmark.images import image_source, require_images
from ddicoco_bench.benchmark.loading import BenchmarkSource, load_benchmark
from ddicoco_bench.benchmark.prepared import MARKER, is_ours, mark, remember
from ddicoco_bench.dataset.card import write_card
from ddicoco_bench.dataset.shards import write_shards
from ddicoco_bench.files.atomic import atomic_folder
from ddicoco_bench.files.paths import PathLike
from ddicoco_bench.progress import tell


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
        write_card(draft, loaded, write_shards(draft, loaded, files))
    if loaded.built_in:
        try:
            remember(folder)
        except OSError as error:
            tell(
                f"The cache cannot be written ({error.strerror}), so `load()` will need path={str(folder)!r}."
            )
    return folder
