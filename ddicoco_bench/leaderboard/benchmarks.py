"""Which benchmark an entry is scored on."""

from pathlib import Path

from ddicoco_bench.benchmark.loading import BUILT_IN, built_in_named, load_benchmark
from ddicoco_bench.benchmark.table import DDICOCO, Benchmark


class Benchmarks:
    """The sections of a board, by the name in `entry.toml`. Each is loaded once, and only if it is needed.

    On a private board, the folder in `--benchmark` takes DDI-CoCo's place: its entries name no benchmark.
    """

    def __init__(self, given: Path | None, annotations: Path | None) -> None:
        declared = built_in_named(given)
        self.asked_for = declared.name if declared else DDICOCO
        self._folder, self._annotations = None if declared else given, annotations
        self._loaded: dict[str, Benchmark] = {}

    def __getitem__(self, name: str) -> Benchmark:
        if name not in self._loaded:
            is_replaced = name == DDICOCO and self._folder is not None
            self._loaded[name] = (
                load_benchmark(self._folder) if is_replaced else BUILT_IN[name].read(self._annotations)
            )
        return self._loaded[name]
