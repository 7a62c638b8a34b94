"""From the cache to batches on the device, augmented a batch at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ddicoco_bench.progress import map_ahead
from ddicoco_bench.training.image_cache import ImageCache
from ddicoco_bench.training.recipe import Augmentation


def read_batches(
    cache: ImageCache, batches: Sequence[NDArray[np.intp]], device: torch.device
) -> Iterator[Tensor]:
    """Images as floats from 0 to 1, read ahead of the model."""

    def read(rows: NDArray[np.intp]) -> Tensor:
        shape = (len(rows), cache.size, cache.size, 3)
        pixels = torch.empty(shape, dtype=torch.uint8, pin_memory=device.type == "cuda")
        cache.read(rows, pixels.numpy())
        return pixels

    for pixels in map_ahead(read, batches, workers=2):
        yield pixels.to(device, non_blocking=True).permute(0, 3, 1, 2) / 255


def draw_changes(rng: np.random.Generator, shape: tuple[int, ...], settings: Augmentation) -> Tensor:
    """Each image's crop as width, x, height and y (a negative side flips it), and a brightness factor."""
    area, ratio = rng.uniform(settings.min_area, 1, shape), np.exp(rng.uniform(-1, 1, shape) * np.log(4 / 3))
    sides = np.sqrt([area * ratio, area / ratio]).clip(max=1)
    (width, height), (x, y) = (
        sides * rng.choice([-1, 1], sides.shape),
        (1 - sides) * rng.uniform(-1, 1, sides.shape),
    )
    gain = 1 + rng.uniform(-1, 1, shape) * settings.brightness
    return torch.tensor(np.stack([width, x, height, y, gain], axis=-1), dtype=torch.float32)


def augment(images: Tensor, changes: Tensor) -> Tensor:
    steps = (torch.arange(size := images.shape[-1], device=images.device) * 2 + 1) / size - 1
    x = changes[:, 0, None] * steps + changes[:, 1, None]
    y = changes[:, 2, None] * steps + changes[:, 3, None]
    grid = torch.stack(torch.broadcast_tensors(x[:, None, :], y[:, :, None]), dim=-1)
    # Keeping to the pixels' centres is border padding, which torch lacks on Apple's GPUs.
    cropped = functional.grid_sample(images, grid.clamp(1 / size - 1, 1 - 1 / size), align_corners=False)
    return (cropped * changes[:, 4, None, None, None]).clamp(max=1)
