"""Changing a lesion's contrast, while its texture and shape stay."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy.ndimage import distance_transform_edt

from ddicoco_bench.labelling.regions import EDGE, RING, Flags, Photograph, find_regions

GRID_RADIUS = 24  # The soft edges are worked out on a grid with about this many cells to the lesion's radius.
LEAST_DIFFERENCE = 12  # Between two colours, for a pixel's colour to tell which it belongs to.


@dataclass(frozen=True, eq=False)
class Lesion:
    """A lesion in its photograph, ready to be edited."""

    colour: NDArray[np.float64]
    skin: NDArray[np.float64]
    box: tuple[int, int, int, int]  # No pixel outside it is ever changed.
    weights: NDArray[np.float32]  # For each pixel of the box, how much of it is lesion.

    def shift(self, share: float) -> NDArray[np.float64]:
        """The change of colour that removes this share of the difference from the skin."""
        return share * (self.skin - self.colour)

    def faded(self, image: Image.Image, share: float) -> Image.Image:
        """A share of 1 leaves only the texture, and a negative one raises the contrast."""
        pixels = np.asarray(image.crop(self.box)) + self.weights[..., None] * self.shift(share).astype(
            np.float32
        )
        edited = image.copy()
        edited.paste(Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)), self.box)
        return edited


def prepare_lesion(image: Image.Image, mask: Flags) -> Lesion:
    """Masks are rough. So near the edge, a pixel counts as lesion as far as it has the lesion's colour.

    Shifting all that the mask covers would lighten the skin inside it, and draw a halo.
    """
    colour, skin = find_regions(Photograph(image), mask).colours()
    outline = Image.fromarray(mask).convert("L").resize(image.size, Image.Resampling.NEAREST)
    radius = math.sqrt(mask.mean() * image.width * image.height / math.pi)
    reach = RING[0] * radius  # The skin that is measured begins here, and must not change.
    left, top, right, bottom = outline.getbbox() or (0, 0, *image.size)
    margin = math.ceil(reach) + 1
    box = (
        max(left - margin, 0),
        max(top - margin, 0),
        min(right + margin, image.width),
        min(bottom + margin, image.height),
    )
    photograph = image.crop(box)

    step = max(int(radius / GRID_RADIUS), 1)
    inside = np.asarray(outline.crop(box).reduce(step)) > 127
    depth, distance = distance_transform_edt(inside), distance_transform_edt(~inside) * step
    surely, perhaps = (
        np.asarray(
            Image.fromarray(part.clip(0, 1).astype(np.float32)).resize(
                photograph.size, Image.Resampling.BILINEAR
            )
        )
        for part in (2 * depth / max(EDGE * depth.max(), 1) - 1, 1.5 - 1.5 * distance / reach)
    )
    difference = (colour - skin).astype(np.float32)
    smooth = np.asarray(photograph.filter(ImageFilter.BoxBlur(radius / 40)), np.float32)
    likeness = (
        (smooth - skin.astype(np.float32)) @ difference / max(difference @ difference, LEAST_DIFFERENCE**2)
    )
    return Lesion(colour, skin, box, surely + (1 - surely) * perhaps * likeness.clip(0, 1))
