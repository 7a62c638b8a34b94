"""From whatever a user gives as a model to its scorers."""

import os
import re
import sys
from dataclasses import replace
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from ddicoco_bench.errors import InputError, kind
from ddicoco_bench.extras import require_train_extra
from ddicoco_bench.files.cache import sha256_of
from ddicoco_bench.models.folders import MODEL_FILE, RECORD_FILE, finished_folds
from ddicoco_bench.models.outputs import Classes
from ddicoco_bench.models.scorer import ModelOptions, Scorer


def scorers_for(model: object, options: ModelOptions) -> list[Scorer]:
    if own := own_file_of(model):
        file, name = own
        [scorer] = scorers_for(_defined_in(file, name), options)
        return [replace(scorer, name=name, version=sha256_of(file))]
    torch = sys.modules.get("torch")
    if callable(model) and not (torch and isinstance(model, torch.nn.Module)):
        options.refuse("a callable", "image_size", "mean", "std", "processor")
        name, code = getattr(model, "__name__", ""), getattr(model, "__code__", None)
        return [
            Scorer(
                lambda: model,
                name if name.isidentifier() else "Unnamed model",
                classes=Classes(malignant=options.malignant),
                version=repr((code.co_qualname, code.co_code, code.co_names))
                if code
                else type(model).__name__,
            )
        ]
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


def own_file_of(model: object) -> tuple[Path, str] | None:
    """The two parts of `FILE.py:NAME`."""
    if not (
        isinstance(model, str | os.PathLike)
        and (parts := re.fullmatch(r"(.*\.py)(?::(\w*))?", os.fspath(model)))
    ):
        return None
    if not (file := Path(parts[1]).expanduser()).is_file():
        raise InputError(f"{file} does not exist.")
    if not parts[2]:
        raise InputError(f"Name the function or module in that file, as in {file}:predict")
    return file, parts[2]


def _defined_in(file: Path, name: str) -> object:
    """The file is run as an import of it would be, with its neighbours importable."""
    spec = spec_from_file_location(f"ddicoco_own_{file.stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(str(file.resolve().parent))
    spec.loader.exec_module(module)
    if not callable(model := getattr(module, name, None)) or isinstance(model, type):
        raise InputError(f"{file} has no function, or instance of a module, named {name!r}.")
    return model


def files_of(model: object) -> list[Path]:
    """Those that no output may replace."""
    if own := own_file_of(model):
        return [own[0]]
    return checkpoints_in(Path(model).expanduser()) if isinstance(model, str | os.PathLike) else []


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
