"""The classifier: a backbone and a two-class head."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ddicoco_bench.errors import InputError
from ddicoco_bench.models.backbones import batch_norms, build_backbone, check_encoder, describe

FLIPS = ((), (2,), (3,), (2, 3))


class Classifier(nn.Module):
    """Takes RGB from 0 to 1, and gives the logits of benign and malignant."""

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        name: str,
        image_size: int,
        *,
        bf16: bool = False,
        test_flips: bool = False,
        pretrained: bool = False,
        weights_file: Path | None = None,
    ) -> None:
        super().__init__()
        description = describe(name)
        self.backbone = build_backbone(description, image_size, pretrained=pretrained, file=weights_file)
        try:
            with torch.no_grad():
                features = self.backbone.eval()(torch.zeros(1, 3, image_size, image_size)).shape[1]
        except (RuntimeError, AssertionError, ValueError) as error:
            raise InputError(f"{name} cannot take images of {image_size} pixels: {error}") from error
        if pretrained:
            check_encoder(self.backbone, description, image_size)
        self.head = nn.Linear(features, 2)
        self.register_buffer("mean", torch.tensor(description.mean).view(1, 3, 1, 1))
        self.register_buffer("std", torch.tensor(description.std).view(1, 3, 1, 1))
        self.bf16, self.test_flips = bf16, test_flips
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor, is_test: bool = True) -> Tensor:
        return self.head(self.features(images, is_test))

    def features(self, images: Tensor, is_test: bool = True) -> Tensor:
        """Only a test is worth four times the work, for the mean over an image's flips."""
        images = (images - self.mean) / self.std
        flips = FLIPS if self.test_flips and is_test else FLIPS[:1]
        with torch.autocast(images.device.type, torch.bfloat16, enabled=self.bf16):
            views = (images.flip(axes) if axes else images for axes in flips)
            each = [self.backbone(view.contiguous(memory_format=torch.channels_last)) for view in views]
        # In bf16 the head would round many images to one score, and ties move an AUC.
        return torch.stack(each).float().mean(0)

    def freeze_first(self, share: float) -> None:
        """No gradient then flows through those layers, which saves most of their time."""
        parameters = list(self.backbone.parameters())
        for parameter in parameters[: int(share * len(parameters))]:
            parameter.requires_grad_(False)

    def freeze_unused(self, image_size: int) -> None:
        """Such as a mask token left from pretraining. Processes would wait for its gradient."""
        trained = [parameter for parameter in self.backbone.parameters() if parameter.requires_grad]
        features = self.backbone.eval()(torch.zeros(1, 3, image_size, image_size))
        gradients = torch.autograd.grad(features.sum(), trained, allow_unused=True)
        for parameter, gradient in zip(trained, gradients, strict=True):
            parameter.requires_grad_(gradient is not None)

    def freeze_batch_norm(self) -> None:
        """Until the next `train()`, normalise by the stored statistics. Scales and shifts still learn."""
        for layer in batch_norms(self):
            layer.eval()

    @property
    def uses_batch_statistics(self) -> bool:
        return any(layer.training for layer in batch_norms(self))

    def zero_head(self) -> None:
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)


def chances_of(logits: Tensor) -> NDArray[np.float64]:
    # In double precision, so that confident scores do not all round to 1.
    scores = logits.cpu().double().softmax(1)[:, 1].numpy()
    if not np.isfinite(scores).all():
        raise InputError(
            "The model gives scores that are not finite. If it is training, lower --learning-rate."
        )
    return scores
