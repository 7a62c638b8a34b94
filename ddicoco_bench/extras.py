"""Checking for the optional packages, before anything waits for torch to import."""

from importlib.util import find_spec

from ddicoco_bench.errors import InputError


def require_train_extra(subject: str = "This") -> None:
    if missing := [name for name in ("torch", "timm", "accelerate", "safetensors") if not find_spec(name)]:
        raise InputError(
            f"{subject} needs the train extra ({missing[0]} is missing). In a clone of ddicoco-bench, run:\n"
            '  pip install ".[train]"'
        )
