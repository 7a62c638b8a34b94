"""Tensors with notes about them, in one safetensors file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from ddicoco_bench.errors import InputError, refuse_later_release
from ddicoco_bench.files.atomic import atomic_file

SCHEMA = 2  # Version 1 has no `test_flips`, `run` or `seen_labels` among its notes.
_KEY = "ddicoco-bench"


def save_checkpoint(path: Path, tensors: Mapping[str, Tensor], notes: Mapping[str, Any]) -> None:
    with atomic_file(path) as draft:
        contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
        try:
            save_file(contiguous, draft, {_KEY: json.dumps({"schema": SCHEMA, **notes})})
        except SafetensorError as error:
            raise OSError(f"Cannot write {path}: {error}") from error


def load_checkpoint(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    notes = load_notes(path)
    return load_file(path), notes


def load_notes(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            notes = json.loads((file.metadata() or {})[_KEY])
        refuse_later_release(path, notes["schema"], SCHEMA)
        return notes
    except (SafetensorError, KeyError, OSError) as error:
        raise InputError(
            f"{path} is not a checkpoint from `ddicoco-bench baseline` ({error}). "
            "For a model of your own, use ddicoco_bench.predict in Python."
        ) from error
