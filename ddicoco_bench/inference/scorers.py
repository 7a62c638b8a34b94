"""Any kind of model as one thing: a function from images to scores. A plain callable needs no torch."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ddicoco_bench.errors import InputError, count, kind
from ddicoco_bench.extras import require_train_extra
from ddicoco_bench.training.folders import MODEL_FILE, finished_folds
from ddicoco_bench.training.record import RECORD_FILE


@dataclass(frozen=True)
class ModelOptions:
    precision: str = "auto"
    image_size: int | None = None
    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    processor: Any = None
    malignant: str | Sequence[int | str] | None = None

    def refuse(self, subject: str, *names: str) -> None:
        if given := [name for name in names if getattr(self, name) is not None]:
            raise InputError(f"{given[0]}= would have no effect on {subject}.")


@dataclass(frozen=True)
class Scorer:
    """`load` gives the function, so that a folder's many models are in memory one at a time."""

    load: Callable[[], Callable[[list[Any]], ArrayLike]]
    name: str
    notes: dict[str, Any] = field(default_factory=dict)  # A checkpoint's.
    least_side: int | None = None  # If set, the model needs no image decoded larger than this.
    # What the function takes in place of a whole photograph. It runs on all cores, beside the model.
    shrink: Callable[[Image.Image], Any] = lambda image: image


def scorers_for(model: object, options: ModelOptions) -> list[Scorer]:
    torch = sys.modules.get("torch")
    if callable(model) and not (torch and isinstance(model, torch.nn.Module)):
        options.refuse("a callable", "image_size", "mean", "std", "processor", "malignant")
        name = getattr(model, "__name__", "")
        return [Scorer(lambda: model, name if name.isidentifier() else "Unnamed model")]
    if not (callable(model) or isinstance(model, str | os.PathLike)):
        raise InputError(f"A model is a name, a path, a torch module or a callable, not {kind(model)}.")
    require_train_extra()
    from ddicoco_bench.inference import networks

    if not isinstance(model, str | os.PathLike):
        return [networks.module_scorer(model, options)]
    if checkpoints := checkpoints_in(Path(model).expanduser()):
        options.refuse(
            "a checkpoint, which brings its own", "image_size", "mean", "std", "processor", "malignant"
        )
        return [networks.checkpoint_scorer(path, options.precision) for path in checkpoints]
    return [networks.named_scorer(os.fspath(model), options)]


def checkpoints_in(path: Path) -> list[Path]:
    """A training folder's fine-tuned models or, if it has none, its ISIC models. Empty for a model's name."""
    if path.name == "ood" and (path.parent / RECORD_FILE).is_file():
        found = sorted(path.parent.glob(f"models/isic*/{MODEL_FILE}"))
    elif path.name == "finetune" and (path.parent / RECORD_FILE).is_file():
        found = finished_folds(path.parent, MODEL_FILE)
    elif (path / RECORD_FILE).is_file():
        found = finished_folds(path, MODEL_FILE) or sorted(path.glob(f"models/isic*/{MODEL_FILE}"))
    elif (path / "config.json").is_file() or not (path.exists() or path.suffix == ".safetensors"):
        return []
    else:
        return [path / MODEL_FILE if path.is_dir() else path]
    if not found:
        raise InputError(f"{path} holds no finished model. Run its `baseline` command again to finish it.")
    return found


def checked_scores(scores: Any, images: int) -> NDArray[np.float64]:
    """What a model returned for a batch, as one finite number an image."""
    try:
        values = np.asarray(scores.detach().double().cpu() if hasattr(scores, "detach") else scores, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The model must return one number an image: {error}") from error
    if values.size != images:
        raise InputError(
            f"The model must return one number an image, but gave shape {values.shape} for "
            f"{count(images, 'image')}."
        )
    if not np.isfinite(values).all():
        raise InputError("The model gives scores that are not finite.")
    return values.ravel()
