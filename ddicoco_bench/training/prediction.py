"""Predictions on a benchmark from a trained checkpoint, or from a user's own module."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from ddicoco_bench.benchmark.images import require_images
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.devices import uses_bf16
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.paths import PathLike, as_path
from ddicoco_bench.predictions.runs import prediction_rows
from ddicoco_bench.training import hardware
from ddicoco_bench.training.checkpoints import MODEL_FILE, load_checkpoint
from ddicoco_bench.training.data import cache_all
from ddicoco_bench.training.loop import score_images
from ddicoco_bench.training.model import Classifier

IMAGENET: dict[str, Any] = {
    "mean": (0.485, 0.456, 0.406),
    "std": (0.229, 0.224, 0.225),
    "input_size": (3, 224, 224),
}


def predict_on(
    model: nn.Module | PathLike,
    loaded: Benchmark,
    *,
    images: PathLike | None,
    batch_size: int,
    precision: str,
    image_size: int | None,
    mean: Sequence[float] | None,
    std: Sequence[float] | None,
    malignant: Sequence[int] | None,
) -> pd.DataFrame:
    """See `ddicoco_bench.predict`."""
    device = hardware.processes().device
    table, files = loaded.table, require_images(loaded, images)
    notes: dict[str, Any] = {}
    forward: Callable[[Tensor], Tensor]
    if isinstance(model, nn.Module):
        config = IMAGENET | getattr(model, "pretrained_cfg", {})
        size = image_size or config["input_size"][-1]
        scaling = torch.tensor(
            [config["mean"] if mean is None else mean, config["std"] if std is None else std]
        )
        forward = _own_forward(model, scaling.float().to(device), malignant)
    else:
        path = as_path(model, "model")
        weights, notes = load_checkpoint(path / MODEL_FILE if path.is_dir() else path)
        if "timm_name" not in notes:
            raise InputError(f"{path} is an unfinished run's state. Finish it, and give its {MODEL_FILE}.")
        size = notes["image_size"]
        classifier = Classifier(notes["timm_name"], size, bf16=uses_bf16(device, precision))
        classifier.load_state_dict(weights)
        forward = classifier.to(device).eval()
    cache = cache_all(files, size)
    loaded = loaded.split_as(notes.get("benchmark_sha256"))
    if was_tuned_on_it := notes.get("benchmark_sha256") == loaded.fingerprint:
        table = loaded.table[loaded.table["fold"] == notes["held_out_fold"]]
    elif seen := len(set(notes.get("seen", ())).intersection(cache.digests)):
        raise InputError(
            f"{model} was fine-tuned on {count(seen, 'image')} of {loaded.name}, under other folds or labels."
        )
    scores = score_images(forward, cache, np.asarray(table.index), batch_size, tuple(malignant or (1,)))
    track, run = ("finetune", 0) if was_tuned_on_it else ("ood", notes.get("seed", 0))
    return prediction_rows(table, scores, run, track).reset_index(drop=True)


def _own_forward(
    module: nn.Module, scaling: Tensor, malignant: Sequence[int] | None
) -> Callable[[Tensor], Tensor]:
    module = copy.deepcopy(module).float().to(scaling.device).eval()
    mean, std = scaling.view(2, 1, -1, 1, 1)

    def forward(images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):
            output = module(((images - mean) / std).contiguous())
        logits = getattr(output, "logits", output)
        if (classes := logits[0].numel()) > 2 and not malignant:
            raise InputError(f"The model has {classes} outputs. List the malignant ones: malignant=[...].")
        return logits

    return forward
