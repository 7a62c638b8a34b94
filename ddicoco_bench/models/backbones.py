"""Encoders by name, from timm or from `transformers`. A hub repository's own code is never run."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn

from ddicoco_bench.errors import InputError, count, raise_faults, some

HUB_PREFIXES = ("hf-hub:", "hf_hub:")


@dataclass(frozen=True)
class Description:
    """What a model expects of its images."""

    name: str
    size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    has_fixed_size: bool = False
    equals_processor: bool = True  # Whether that is all that its own processor does to the colours.

    def has_batch_norm(self) -> bool:
        return bool(batch_norms(build_backbone(self, self.size)))


def batch_norms(model: nn.Module) -> list[nn.Module]:
    return [module for module in model.modules() if isinstance(module, nn.modules.batchnorm._BatchNorm)]


def is_transformers_name(name: str) -> bool:
    return not name.startswith((*HUB_PREFIXES, "timm/")) and (
        "/" in name or Path(name, "config.json").is_file()
    )


def timm_name(name: str) -> str:
    """The hub shows timm's own models as `timm/NAME`."""
    return f"hf-hub:{name}" if name.startswith("timm/") else name


@contextmanager
def loading(name: str, advice: str = "") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The hub's client, safetensors and pickle each raise their own kinds.
        cause = (
            "it needs its repository's own code, which is never run"
            if "trust_remote_code" in str(error)
            else str(error)
        )
        raise InputError(f"{name} cannot be loaded: {cause.strip()[:300]}\n{advice}".rstrip()) from error


def describe(name: str, other_choices: str = "") -> Description:
    if is_transformers_name(name):
        return _from_processor(name, load_processor(name))
    if timm_name(name).startswith(HUB_PREFIXES):
        with loading(name):
            config = timm.models.load_model_config_from_hf(timm_name(name).partition(":")[2])[0]
    else:
        try:
            found = timm.models.get_pretrained_cfg(name)
        except RuntimeError:  # A known architecture with an unknown tag.
            found = None
        if found is None:
            raise InputError(
                f"There is no model {name!r}. Give {other_choices}a name from timm.list_pretrained(), an "
                "hf-hub: name, or a transformers model such as google/vit-base-patch16-224."
            )
        config = found.to_dict()
    if not {"input_size", "mean", "std"} <= config.keys():
        raise InputError(f"{name} does not say which size, mean and deviation its images need.")
    size, is_fixed = config["input_size"][-1], config.get("fixed_input_size", False)
    return Description(name, size, tuple(config["mean"]), tuple(config["std"]), is_fixed)


def transformers() -> Any:
    if not find_spec("transformers"):
        raise InputError('This model needs the package transformers: pip install ".[train]"')
    import transformers

    return transformers


def load_processor(name: str) -> Any:
    with loading(name):
        return transformers().AutoImageProcessor.from_pretrained(name, trust_remote_code=False)


def _from_processor(name: str, processor: Any) -> Description:
    """Processors scale and crop in many ways, so this reads the outcome off plain pictures."""
    from PIL import Image

    pictures = [Image.new("RGB", (256, 256), colour) for colour in ("black", "white", "red")]
    pixels = processor(images=pictures, return_tensors="pt")["pixel_values"]
    black, white, red = pixels[..., pixels.shape[-2] // 2, pixels.shape[-1] // 2].double()
    std = 1 / (white - black)
    is_plain = torch.allclose(red, torch.stack([white[0], black[1], black[2]]), atol=0.01)
    mean = tuple((-black * std).tolist())
    return Description(name, pixels.shape[-1], mean, tuple(std.tolist()), equals_processor=is_plain)


def build_backbone(
    description: Description, image_size: int, *, pretrained: bool = False, file: Path | None = None
) -> nn.Module:
    """From normalised images to one vector each. Pretrained weights are loaded whole, or not at all."""
    name = description.name
    advice = "Give a copy of its weights to --weights, or ask for --random-weights." if pretrained else ""
    with loading(name, advice):
        if is_transformers_name(name):
            return _TransformersBackbone(name, pretrained, file)
        options: dict[str, Any] = {"num_classes": 0}
        if description.has_fixed_size and image_size != description.size:
            options["img_size"] = image_size
        if file is None:
            return timm.create_model(timm_name(name), pretrained=pretrained, **options)
        return _from_file(timm_name(name), file, options)


@torch.no_grad()
def check_encoder(backbone: nn.Module, description: Description, image_size: int) -> None:
    """Refuse one whose features would be wrong without any error to show it."""
    picture = torch.linspace(-2, 2, 3 * image_size**2).view(1, 3, image_size, image_size).sin()
    first, second = (backbone.eval()(picture) for _ in range(2))
    is_repeatable = torch.allclose(first, second, atol=1e-5)
    has_its_width = not isinstance(backbone, _TransformersBackbone) or backbone.has_stated_width(first)
    checks = {
        "it gives other features each time, as when it drops patches at random": is_repeatable,
        "its features are not as many as its configuration states": has_its_width,
        "its processor changes the colours otherwise than training does": description.equals_processor,
    }
    raise_faults(description.name, [fault for fault, is_passed in checks.items() if not is_passed])


def _from_file(name: str, file: Path, options: dict[str, Any]) -> nn.Module:
    """timm loads some architectures leniently, and leaves what the file lacks at random."""
    options = options | {"pretrained": True, "pretrained_cfg_overlay": {"file": str(file)}}
    model = timm.create_model(name, **options)
    tensors = model.state_dict()
    if hasattr(sys.modules[type(model).__module__], "checkpoint_filter_fn"):
        # The file's names may be translated, but a tensor that was left at random differs on a second try.
        again = timm.create_model(name, **options).state_dict()
        lacking = [key for key in tensors if not torch.equal(tensors[key], again[key])]
    else:
        given = timm.models.load_state_dict(str(file))
        lacking = [key for key in tensors if key not in given and not key.endswith("num_batches_tracked")]
    refuse_lacking(file, name, lacking)
    return model


def refuse_lacking(source: object, name: str, lacking: list[str]) -> None:
    if lacking:
        raise InputError(
            f"{source} lacks {count(len(lacking), 'tensor')} of {name}: {some(lacking, shown=3)}."
        )


class _TransformersBackbone(nn.Module):
    def __init__(self, name: str, pretrained: bool, file: Path | None) -> None:
        super().__init__()
        library = transformers()
        if file is not None:
            raise InputError("--weights is for timm's models. Give this one's folder to --model instead.")
        if pretrained:
            model, report = library.AutoModel.from_pretrained(
                name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
            )
            # A classifier's checkpoint has no weights for the pooler, which is not used.
            lacking = [key for key in report["missing_keys"] if "pooler" not in key]
            refuse_lacking("Its checkpoint", name, lacking)
        else:
            config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
            model = library.AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
        self.model = getattr(model, "vision_model", model)
        can_resize = "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters
        self._options = {"interpolate_pos_encoding": True} if can_resize else {}

    def has_stated_width(self, features: Tensor) -> bool:
        """Configurations state it under several names, or not at all. Tokens give twice the width."""
        names = (
            "num_features",
            "hidden_size",
            "hidden_sizes",
            "neck_hidden_sizes",
            "hidden_dim",
            "embed_dim",
        )
        about = getattr(self.model, "timm_model", self.model.config)
        stated = [np.ravel(own)[-1] for name in names if (own := getattr(about, name, None))]
        return not stated or any(features.shape[1] in (width, 2 * width) for width in stated)

    def forward(self, images: Tensor) -> Tensor:
        hidden = self.model(pixel_values=images, **self._options).last_hidden_state
        if hidden.ndim == 4:
            return hidden.mean((2, 3))
        # The first token is the class token, where the model has one.
        return torch.cat([hidden[:, 0], hidden.mean(1)], 1)
