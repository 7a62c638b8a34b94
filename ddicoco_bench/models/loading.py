"""From whatever a user gives as a model to its scorers."""

import os
import sys
from pathlib import Path

from ddicoco_bench.errors import InputError, kind
from ddicoco_bench.extras import require_train_extra
from ddicoco_bench.models.folders import MODEL_FILE, RECORD_FILE, finished_folds
from ddicoco_bench.models.scorer import ModelOptions, Scorer


def scorers_for(model: object, options: ModelOptions) -> list[Scorer]:
    torch = sys.modules.get("torch")
    if callable(model) and not (torch and isinstance(model, torch.nn.Module)):
        options.refuse("a callable", "image_size", "mean", "std", "processor", "malignant")
        name = getattr(model, "__name__", "")
        return [Scorer(lambda: model, name if name.isidentifier() else "Unnamed model")]
    if not (callable(model) or isinstance(model, str | os.PathLike)):
        raise InputError(f"A model is a name, a path, a torch module or a callable, not {kind(model)}.")
    require_train_extra()
    from ddicoco_bench.models import networks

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
