"""The DDI-CoCo benchmark: does a skin-cancer classifier fail on low contrast or dark skin?

Start with `score`, which grades one model's predictions, and `table`, which sets many side by side.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ddicoco_bench.errors import InputError
from ddicoco_bench.version import __version__

__all__ = [
    "Agreement", "Benchmark", "Comparison", "Difference", "Gap", "Group", "InputError", "Interval",
    "Intervention", "ModelTable", "Result", "__version__", "agreement", "compare", "draw_mistakes",
    "intervene", "load", "load_benchmark", "measure_contrast", "predict", "prepare", "score", "table",
    "write_report",
]  # fmt: skip

if TYPE_CHECKING:
    from ddicoco_bench.api import agreement, compare, score, table
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.benchmark.table import Benchmark
    from ddicoco_bench.contrast.measure import measure_contrast
    from ddicoco_bench.dataset.loading import load
    from ddicoco_bench.dataset.preparing import prepare
    from ddicoco_bench.reporting.agreement import Agreement
    from ddicoco_bench.reporting.intervention import Intervention
    from ddicoco_bench.reporting.report import write_report
    from ddicoco_bench.reporting.results import Comparison, ModelTable, Result
    from ddicoco_bench.running import draw_mistakes, intervene, predict
    from ddicoco_bench.scoring.result import Group
    from ddicoco_bench.stats.values import Difference, Gap, Interval
else:
    # Imported on first use, so that scoring a file never pays for torch, datasets or matplotlib.
    _NAMES = {
        "api": ("agreement", "compare", "score", "table"),
        "running": ("draw_mistakes", "intervene", "predict"),
        "reporting.intervention": ("Intervention",),
        "benchmark.loading": ("load_benchmark",),
        "benchmark.table": ("Benchmark",),
        "dataset.loading": ("load",),
        "dataset.preparing": ("prepare",),
        "contrast.measure": ("measure_contrast",),
        "reporting.agreement": ("Agreement",),
        "reporting.report": ("write_report",),
        "reporting.results": ("Comparison", "ModelTable", "Result"),
        "scoring.result": ("Group",),
        "stats.values": ("Difference", "Gap", "Interval"),
    }

    def __getattr__(name: str) -> object:
        for module, names in _NAMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__all__)
