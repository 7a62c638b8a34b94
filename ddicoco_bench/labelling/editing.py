"""Changing a lesion's contrast, while its texture and shape stay."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy.ndimage import distance_transform_edt, gaussian_filter

from ddicoco_bench.labelling.regions import EDGE, RING, Flags, Photograph, Regions, find_regions

GRID_RADIUS = (
    12  # Smooth fields are worked out on a grid with at least this many cells to the lesion's radius.
)
COARSE = 0.2  # In radii. Whatever is finer than this counts as texture, and is kept.
LEAST_DIFFERENCE = 12  # Between two colours, for a pixel's colour to tell which it belongs to.
Field = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Lesion:
    """A lesion in its photograph, ready to be edited."""

    regions: Regions
    colour: NDArray[np.float64]
    skin: NDArray[np.float64]
    box: tuple[int, int, int, int]  # No pixel outside it is ever changed.
    to_skin: Field  # For each pixel of the box, the change of colour that would leave only texture.

    def faded(self, image: Image.Image, share: float) -> Image.Image:
        """Without that share of the difference from the skin. A negative share raises the contrast."""
        pixels = np.asarray(image.crop(self.box)) + np.float32(share) * self.to_skin
        edited = image.copy()
        edited.paste(Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)), self.box)
        return edited

    def colour_after(self, share: float) -> NDArray[np.float64]:
        return (self.colour + share * (self.skin - self.colour)).clip(0, 255)


def prepare_lesion(photograph: Photograph, mask: Flags, *, evenly: bool = False) -> Lesion:
    """Each part of the lesion moves from its own colour towards the skin's or, `evenly`, all by one step.

    Masks are rough, so near the edge a pixel moves only as far as it has the lesion's colour. Moving all
    that the mask covers would lighten the skin inside it, and draw a halo.
    """
    image, regions = photograph.image, find_regions(photograph, mask)
    colour, skin = regions.colours()
    outline = Image.fromarray(mask).convert("L").resize(image.size, Image.Resampling.NEAREST)
    radius = math.sqrt(mask.mean() * image.width * image.height / math.pi)
    reach = RING[0] * radius  # The skin that is measured begins here, and must not change.
    box = _around(outline, math.ceil(reach) + 1)
    crop, step = image.crop(box), max(int(radius / GRID_RADIUS), 1)

    inside = np.asarray(outline.crop(box).reduce(step)) > 127
    depth, distance = distance_transform_edt(inside), distance_transform_edt(~inside) * step
    surely = _enlarged((2 * depth / max(EDGE * depth.max(), 1) - 1).clip(0, 1), crop.size)
    perhaps = _enlarged((1.5 - 1.5 * distance / reach).clip(0, 1), crop.size)

    whole_step = np.broadcast_to((skin - colour).astype(np.float32), (crop.height, crop.width, 3))
    if not evenly:
        local = _local_colours(np.asarray(crop.reduce(step), float), inside, COARSE * radius / step)
        # Centred on the measured colour, so that a fade reaches the contrast that it aims for.
        local -= np.median(local[depth > EDGE * depth.max()], axis=0)
        whole_step = whole_step - np.dstack(
            [_enlarged(local[..., channel], crop.size) for channel in range(3)]
        )
    from_skin = skin.astype(np.float32) - np.asarray(crop.filter(ImageFilter.BoxBlur(radius / 40)))
    length = np.maximum(np.einsum("yxc,yxc->yx", whole_step, whole_step), LEAST_DIFFERENCE**2)
    likeness = (np.einsum("yxc,yxc->yx", from_skin, whole_step) / length).clip(0, 1)
    weights = surely + (1 - surely) * perhaps * likeness
    return Lesion(regions, colour, skin, box, weights[..., None] * whole_step)


def _around(outline: Image.Image, margin: int) -> tuple[int, int, int, int]:
    left, top, right, bottom = outline.getbbox() or (0, 0, *outline.size)
    width, height = outline.size
    return (
        max(left - margin, 0),
        max(top - margin, 0),
        min(right + margin, width),
        min(bottom + margin, height),
    )


def _local_colours(pixels: NDArray[np.float64], inside: Flags, spread: float) -> NDArray[np.float64]:
    """At each place, the mean colour of the lesion nearby."""
    weights = inside[..., None] + 1e-4
    return gaussian_filter(pixels * weights, (spread, spread, 0)) / gaussian_filter(
        weights, (spread, spread, 0)
    )


def _enlarged(field: NDArray, size: tuple[int, int]) -> Field:
    return np.asarray(Image.fromarray(field.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
