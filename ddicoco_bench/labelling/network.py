"""The network that finds lesions: a frozen, pretrained encoder, and our own small head."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ddicoco_bench.devices import best_device, uses_bf16
from ddicoco_bench.errors import InputError
from ddicoco_bench.labelling.finding import HEAD_FILE, SIDE

ENCODER = "vit_small_patch14_dinov2.lvd142m"
BLOCKS = (7, 11)  # A middle one keeps colour and texture, which the last has partly lost.
FEATURES, WIDTH, FINE_WIDTH = 384 * len(BLOCKS), 48, 12
FINE = SIDE // 14 * 4  # The side of the map that the head gives.


class Head(nn.Module):
    """From the encoder's patches and the picture's colours, each place's logit of being lesion."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout2d(0.15), nn.Conv2d(FEATURES, WIDTH, 1))
        self.from_centre = nn.Conv2d(1, WIDTH, 1)
        self.from_whole = nn.Conv2d(2 * WIDTH, WIDTH, 1)
        self.context = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=d, dilation=d) for d in (1, 2, 4, 1))
        self.coarse = nn.Conv2d(WIDTH, FINE_WIDTH, 1)
        self.refine = nn.Sequential(
            nn.Conv2d(FINE_WIDTH + 3, FINE_WIDTH, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(FINE_WIDTH, 1, 3, padding=1),
        )

    def forward(self, patches: Tensor, colours: Tensor) -> Tensor:
        across = torch.linspace(-1, 1, patches.shape[-1], device=patches.device)
        distance = torch.hypot(across[:, None], across[None, :])
        hidden = self.project(patches) + self.from_centre(distance[None, None])
        for number, layer in enumerate(self.context):
            hidden = hidden + layer(functional.relu(hidden))
            if number == 1:
                # A freckle is the lesion only if the photograph holds nothing more like one.
                whole = torch.cat([hidden.amax((2, 3), keepdim=True), hidden.mean((2, 3), keepdim=True)], 1)
                hidden = hidden + self.from_whole(whole)
        coarse = functional.interpolate(self.coarse(functional.relu(hidden)), FINE, mode="bilinear")
        return (coarse[:, :1] + self.refine(torch.cat([coarse, colours], 1)))[:, 0]


class Network:
    def __init__(self, head_file: Path | None = HEAD_FILE) -> None:
        """With no file, the head is yet to be fitted."""
        self.device = best_device()
        self.dtype = torch.bfloat16 if uses_bf16(self.device, "auto") else torch.float32
        try:
            encoder: Any = timm.create_model(ENCODER, pretrained=True, img_size=SIDE)
        except Exception as error:  # The hub's client and safetensors each raise their own kinds.
            raise InputError(
                f"Finding lesions needs the encoder https://huggingface.co/timm/{ENCODER} (88 MB), which "
                f"cannot be had: {str(error).strip()[:300]}\nRun this once with a connection, or give "
                "--masks or --points."
            ) from error
        config = encoder.pretrained_cfg
        self._mean, self._std = (
            torch.tensor([config["mean"], config["std"]]).view(2, 1, 3, 1, 1).to(self.device)
        )
        self.encoder = encoder.eval().to(self.device, self.dtype)
        self.head = Head().eval().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if head_file:
            self.head.load_state_dict(load_file(head_file))

    @torch.no_grad()
    def encode(self, views: Sequence[NDArray[np.uint8]]) -> tuple[Tensor, Tensor]:
        """What the head takes, for some of `finding.view_of`'s pictures."""
        pixels = torch.from_numpy(np.stack(views)).to(self.device).permute(0, 3, 1, 2) / 255
        normalised = (pixels - self._mean) / self._std
        blocks = self.encoder.forward_intermediates(
            normalised.to(self.dtype), list(BLOCKS), norm=True, output_fmt="NLC", intermediates_only=True
        )
        patches = torch.cat(blocks, 2).unflatten(1, (SIDE // 14, -1)).permute(0, 3, 1, 2)
        colours = functional.interpolate(normalised, FINE, mode="bilinear")
        return patches, 2 * (colours - colours.flatten(2).median(2).values[..., None, None])

    @torch.no_grad()
    def __call__(self, views: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """For each view, a square map of the chance of lesion."""
        patches, colours = self.encode(views)
        return self.head(patches.float(), colours).sigmoid().cpu().numpy()
