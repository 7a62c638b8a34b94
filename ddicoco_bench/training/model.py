"""The classifier: a timm backbone and a two-class head."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from ddicoco_bench.errors import InputError
from ddicoco_bench.training.recipe import pretrained_config


class Classifier(nn.Module):
    """Takes RGB from 0 to 1, and gives the logits of benign and malignant."""

    mean: Tensor
    std: Tensor

    def __init__(self, timm_name: str, image_size: int, *, bf16: bool = False, **creation: Any) -> None:
        super().__init__()
        config = pretrained_config(timm_name)
        if config.fixed_input_size and image_size != config.input_size[-1]:
            creation["img_size"] = image_size
        self.backbone = timm.create_model(timm_name, num_classes=0, **creation)
        try:
            with torch.no_grad():
                features = self.backbone.eval()(torch.zeros(1, 3, image_size, image_size)).shape[1]
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"{timm_name} cannot take images of {image_size} pixels: {error}") from error
        self.head = nn.Linear(features, 2)
        self.register_buffer("mean", torch.tensor(config.mean).view(1, 3, 1, 1))
        self.register_buffer("std", torch.tensor(config.std).view(1, 3, 1, 1))
        self.bf16 = bf16
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        images = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        with torch.autocast(images.device.type, torch.bfloat16, enabled=self.bf16):
            features = self.backbone(images)
        # In bf16 the head would round many images to one score, and ties move an AUC.
        return self.head(features.float())

    def freeze_batch_norm(self) -> None:
        """Until the next `train()`, normalise by the stored statistics. Scales and shifts still learn."""
        for layer in self._batch_norms():
            layer.eval()

    @property
    def uses_batch_statistics(self) -> bool:
        return any(layer.training for layer in self._batch_norms())

    def _batch_norms(self) -> list[nn.Module]:
        return [module for module in self.modules() if isinstance(module, nn.modules.batchnorm._BatchNorm)]

    def zero_head(self) -> None:
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)


def pretrained_weights(timm_name: str, image_size: int, file: Path | None) -> dict[str, Tensor]:
    """ImageNet weights from the hub, or from a local copy. There is no falling back on random ones."""
    overlay = None if file is None else {"file": str(file)}
    try:
        return Classifier(timm_name, image_size, pretrained=True, pretrained_cfg_overlay=overlay).state_dict()
    except InputError:
        raise
    except Exception as error:  # The hub's client, safetensors and pickle each raise their own kinds.
        raise InputError(
            f"The pretrained weights of {timm_name} cannot be had: {str(error).strip()[:300]}\n"
            f"Download them from https://huggingface.co/timm/{timm_name} and give the file to --weights, "
            "or ask for --random-weights."
        ) from error
