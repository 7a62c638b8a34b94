"""Torch models as scorers, each with the preprocessing that it was trained with."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image
from torch import Tensor, nn

from ddicoco_bench.devices import best_device, uses_bf16
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.models import backbones
from ddicoco_bench.models.checkpoints import load_checkpoint, load_notes
from ddicoco_bench.models.classifier import Classifier, chances_of
from ddicoco_bench.models.folders import MODEL_FILE
from ddicoco_bench.models.outputs import Classes
from ddicoco_bench.models.scorer import ModelOptions, Scorer, as_square


@dataclass(frozen=True)
class Preprocessing:
    """In two steps: each photograph to the model's size, and then a batch of those to its input."""

    shrink: Callable[[Image.Image], Any]
    to_input: Callable[[list[Any]], Tensor]


def checkpoint_scorer(path: Path, precision: str) -> Scorer:
    notes = load_notes(path)
    if "timm_name" not in notes:
        raise InputError(f"{path} is an unfinished run's state. Finish it, and give its {MODEL_FILE}.")
    size, device = notes["image_size"], best_device()

    def load() -> Callable:
        flips = notes.get("test_flips", False)
        model = Classifier(notes["timm_name"], size, bf16=uses_bf16(device, precision), test_flips=flips)
        model.load_state_dict(load_checkpoint(path)[0])
        model.to(device).eval()
        return torch.no_grad()(lambda squares: chances_of(model(_batch(squares).to(device))))

    return Scorer(load, str(path), notes, size, partial(_square, size=size), version=StoredFile(path).stamp)


def named_scorer(name: str, options: ModelOptions) -> Scorer:
    if not backbones.is_transformers_name(name):
        backbones.describe(name, "a checkpoint, a training folder, ")
    with backbones.loading(name):
        if backbones.is_transformers_name(name):
            model, report = backbones.transformers().AutoModelForImageClassification.from_pretrained(
                name, trust_remote_code=False, output_loading_info=True
            )
            lacking = sorted(report["missing_keys"])
        else:
            model = timm.create_model(backbones.timm_name(name), pretrained=True)
            lacking = [] if model.num_classes else ["head"]
    if lacking:
        raise InputError(
            f"{name} has no trained classifier (it lacks {some(lacking, shown=3)}). Fit one with "
            f"`ddicoco-bench baseline --model {name} --probe`."
        )
    return _scorer(model, name, options)


def module_scorer(module: Any, options: ModelOptions) -> Scorer:
    return _scorer(copy.deepcopy(module), type(module).__name__, options)


def _scorer(model: nn.Module, name: str, options: ModelOptions) -> Scorer:
    device = best_device()
    preprocessing = _preprocessing(model, options)
    model = model.float().to(device).eval()
    # A model that we did not train is run in fp32 unless asked, since bf16 ties its scores.
    in_bf16 = options.precision != "auto" and uses_bf16(device, options.precision)

    @torch.no_grad()
    def score(images: list[Any]) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bf16):
            output = model(preprocessing.to_input(images).to(device))
        logits = getattr(output, "logits", output)
        if not isinstance(logits, Tensor):
            raise InputError(f"{name} returns no logits. For an encoder, fit a head: `baseline --probe`.")
        return logits.reshape(len(images), -1)

    return Scorer(lambda: score, name, shrink=preprocessing.shrink, classes=_classes_of(model, options))


def _square(image: Image.Image, size: int) -> Tensor:
    return torch.from_numpy(np.array(as_square(image, size))).permute(2, 0, 1)


def _batch(pictures: list[Tensor]) -> Tensor:
    return torch.stack(pictures) / 255


def _normalising(mean: Sequence[float], std: Sequence[float]) -> Callable[[list[Tensor]], Tensor]:
    shift, scale = (torch.as_tensor(each, dtype=torch.float32).view(1, -1, 1, 1) for each in (mean, std))
    return lambda pictures: ((_batch(pictures) - shift) / scale).contiguous()


def _preprocessing(model: nn.Module, options: ModelOptions) -> Preprocessing:
    """The model's own, unless the options say how to make a square of the whole image."""
    config: dict[str, Any] = getattr(model, "pretrained_cfg", {})
    is_stated = any(each is not None for each in (options.image_size, options.mean, options.std))
    processor, source = options.processor, getattr(model, "name_or_path", "")
    if processor is not None:
        options.refuse("a model with a processor", "image_size", "mean", "std")
    elif source and not is_stated:
        processor = backbones.load_processor(source)
    if processor is not None:
        return Preprocessing(
            lambda image: image, lambda images: processor(images=images, return_tensors="pt")["pixel_values"]
        )
    if config and not is_stated:
        own = timm.data.resolve_data_config(model=model)
        crop = timm.data.create_transform(**own, normalize=False)
        return Preprocessing(crop, _normalising(own["mean"], own["std"]))

    size = options.image_size or config.get("input_size", [None])[-1]
    mean, std = (
        config.get(key) if (stated := getattr(options, key)) is None else stated for key in ("mean", "std")
    )
    if size is None or mean is None or std is None:
        raise InputError(
            "This model does not say how its images are prepared, and a guess would give wrong scores. Pass "
            "processor=, or all of image_size=, mean= and std=. ImageNet's are 224, (0.485, 0.456, 0.406) "
            "and (0.229, 0.224, 0.225)."
        )
    return Preprocessing(partial(_square, size=size), _normalising(mean, std))


def _classes_of(model: nn.Module, options: ModelOptions) -> Classes:
    config = getattr(model, "config", None)
    names = getattr(model, "pretrained_cfg", {}).get("label_names") or getattr(config, "id2label", None) or []
    if isinstance(names, Mapping):
        by_place = (
            names if all(str(key).isdigit() for key in names) else {at: name for name, at in names.items()}
        )
        if not all(str(place).isdigit() for place in by_place):
            raise InputError("The model's label_names do not say which output each class is.")
        names = [by_place[place] for place in sorted(by_place, key=int)]
    names = list(map(str, names))
    if isinstance(list(model.modules())[-1], nn.Sigmoid):
        return Classes(names, options.malignant, "chances")
    is_multi_label = getattr(config, "problem_type", None) == "multi_label_classification"
    return Classes(names, options.malignant, "separate logits" if is_multi_label else "logits")
