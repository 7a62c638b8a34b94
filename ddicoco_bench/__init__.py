"""The DDI-CoCo benchmark: does a skin-cancer classifier fail on low contrast or dark skin?"""

from importlib import import_module
from typing import Any

from ddicoco_bench.errors import InputError

# Imported on first use, so that scoring a file never pays for torch, datasets or matplotlib.
_HOMES = {
    "agreement": "api",
    "compare": "api",
    "load": "dataset.loading",
    "load_benchmark": "benchmark.loading",
    "measure_contrast": "labelling.measure",
    "predict": "training.prediction",
    "prepare": "dataset.preparing",
    "score": "api",
    "write_report": "reporting.report",
}
__all__ = ["InputError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "predict":
        import_module(f"{__name__}.training.requirements").require_train_extra()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
