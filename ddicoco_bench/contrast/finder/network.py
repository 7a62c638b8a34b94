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

from ddicoco_bench.contrast.finder.finding import HEAD_FILE, SIDE
from ddicoco_bench.devices import best_device, uses_bf16
from ddicoco_bench.errors import InputError

ENCODER = "vit_small_patch14_dinov2.lvd142m"
BLOCKS = (3, 6, 9)  # The earlier ones keep colour and texture. The last two of the twelve are never run.
PATCHES = SIDE // 14  # Along each side.
FEATURES, WIDTH, FINE_WIDTH = 384 * len(BLOCKS), 64, 16
FINE = 4 * PATCHES  # The side of the map that the head gives.


def _layer(inputs: int, outputs: int, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Head(nn.Module):
    """From the encoder's patches and the picture's colours, each place's logit of being lesion."""

    def __init__(self) -> None:
        super().__init__()
        self.from_patches = nn.Sequential(nn.Dropout2d(0.1), nn.Conv2d(FEATURES, WIDTH, 1))
        self.from_colours = nn.Conv2d(3, WIDTH, FINE // PATCHES, stride=FINE // PATCHES)
        self.from_centre = nn.Conv2d(1, WIDTH, 1)
        # These reach across the whole picture, so that a ring of pen marks can point to its middle.
        self.survey = nn.ModuleList(_layer(WIDTH, WIDTH, dilation) for dilation in (1, 2, 4))
        self.from_whole = nn.Conv2d(2 * WIDTH, WIDTH, 1)
        self.choose = nn.ModuleList(_layer(WIDTH, WIDTH, dilation) for dilation in (3, 2, 1))
        self.coarse = nn.Conv2d(WIDTH, FINE_WIDTH - 3, 1)
        self.refine = nn.Sequential(_layer(FINE_WIDTH, FINE_WIDTH), nn.Conv2d(FINE_WIDTH, 1, 3, padding=1))

    def forward(self, patches: Tensor, colours: Tensor) -> Tensor:
        across = torch.linspace(-1, 1, PATCHES, device=patches.device)
        distance = torch.hypot(across[:, None], across[None, :])[None, None]
        hidden = self.from_patches(patches) + self.from_colours(colours) + self.from_centre(distance)
        for layer in self.survey:
            hidden = hidden + layer(hidden)
        # A freckle is the lesion only if the photograph holds nothing more like one.
        whole = torch.cat([hidden.amax((2, 3), keepdim=True), hidden.mean((2, 3), keepdim=True)], 1)
        hidden = hidden + self.from_whole(whole)
        for layer in self.choose:
            hidden = hidden + layer(hidden)
        coarse = functional.interpolate(self.coarse(hidden), FINE, mode="bilinear")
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
        for block in self.encoder.blocks:
            # On so few patches, a CPU's fused attention is the slower way in bf16.
            block.attn.fused_attn = self.dtype == torch.float32
        self.head = Head().eval().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if head_file:
            self.head.load_state_dict(load_file(head_file))

    @torch.no_grad()
    def encode(self, views: Sequence[NDArray[np.uint8]]) -> tuple[Tensor, Tensor]:
        """What the head takes, for some of `finding.view_of`'s pictures."""
        pixels = torch.from_numpy(np.stack(views)).to(self.device).permute(0, 3, 1, 2) / 255
        normalised = (pixels - self._mean) / self._std
        blocks = self.encoder.forward_intermediates(
            normalised.to(self.dtype),
            list(BLOCKS),
            norm=True,
            stop_early=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        patches = torch.cat(blocks, 2).unflatten(1, (PATCHES, PATCHES)).permute(0, 3, 1, 2)
        colours = functional.interpolate(normalised, FINE, mode="bilinear", antialias=True)
        return patches, 2 * (colours - colours.flatten(2).median(2).values[..., None, None])

    @torch.no_grad()
    def __call__(self, views: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """For each view, a square map of the chance of lesion."""
        patches, colours = self.encode(views)
        return self.head(patches.float(), colours).sigmoid().cpu().numpy()
