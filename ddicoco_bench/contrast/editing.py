"""Changing a lesion's contrast, while its texture and shape stay."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy.ndimage import distance_transform_edt, gaussian_filter

from ddicoco_bench.contrast.regions import EDGE, RING, Flags, Photograph, Regions, find_regions

# An edit is smooth, so it is worked out on two grids with at least this many cells to the lesion's radius,
# however many pixels that is. The fine one follows the lesion's edge, and the coarse one its colours.
FINE_CELLS, COARSE_CELLS = 40, 12
TEXTURE = 0.2  # In radii. Whatever is finer than this is kept.
LEAST_DIFFERENCE = 12  # Between two colours, for a pixel's colour to tell which it belongs to.
Field = NDArray[np.float32]  # Channels, if it has any, come first: arithmetic is much quicker that way.


@dataclass(frozen=True, eq=False)
class Outline:
    """All that depends on the mask alone."""

    box: tuple[int, int, int, int]  # No pixel outside it is ever changed.
    radius: float  # In pixels, of a disc of the lesion's area.
    inside: Flags  # On the coarse grid, as is `core`.
    core: Flags
    surely: Field  # On the fine grid: how far each cell is lesion, whatever its colour.
    perhaps: Field  # How much further it is, if it has the lesion's colour.


@dataclass(frozen=True, eq=False)
class Lesion:
    """A lesion in its photograph, ready to be edited."""

    image: Image.Image
    outline: Outline
    regions: Regions
    colour: NDArray[np.float64]
    skin: NDArray[np.float64]
    pixels: Field  # Those in the outline's box.
    to_skin: Field  # For each of them, the change of colour that would leave only texture.

    def faded(self, share: float) -> Image.Image:
        """Without that share of the difference from the skin. A negative share raises the contrast."""
        levels = np.float32(share) * self.to_skin
        levels += self.pixels
        edited = self.image.copy()
        edited.paste(as_picture(levels), self.outline.box)
        return edited

    def washed(self, share: float) -> Image.Image:
        """The whole picture drawn that share of the way to the skin's colour. It has no seams."""
        levels = np.arange(256)
        by_channel = levels + share * (self.skin[:, None] - levels)
        return self.image.point(np.rint(by_channel).clip(0, 255).astype(int).ravel().tolist())

    def colour_after(self, share: float) -> NDArray[np.float64]:
        return (self.colour + share * (self.skin - self.colour)).clip(0, 255)

    def seen_in(self, edited: Image.Image) -> Lesion:
        """The same place in an edited copy, with its colours and its way to the skin worked out afresh."""
        return _lesion_in(edited, self.outline, self.regions.of(edited))


def prepare_lesion(
    photograph: Photograph, mask: Flags, regions: Regions | None = None, *, evenly: bool = False
) -> Lesion:
    """Each part of the lesion moves from its own colour towards the skin's or, `evenly`, all by one step."""
    regions = regions or find_regions(photograph, mask)
    return _lesion_in(photograph.image, _outline_of(mask, photograph.image.size), regions, evenly)


def as_picture(levels: NDArray[np.floating]) -> Image.Image:
    """It rounds `levels` in place."""
    channels = np.rint(levels, out=levels).clip(0, 255, out=levels).astype(np.uint8)
    return Image.merge("RGB", [Image.fromarray(channel) for channel in channels])


def _outline_of(mask: Flags, size: tuple[int, int]) -> Outline:
    drawn = Image.fromarray(mask).convert("L").resize(size, Image.Resampling.NEAREST)
    radius = math.sqrt(np.count_nonzero(mask) / mask.size * size[0] * size[1] / math.pi)
    reach = RING[0] * radius  # The skin that is measured begins here, and must not change.
    box = _around(drawn, math.ceil(reach) + 1)
    crop, coarse, fine = drawn.crop(box), _cell(radius, COARSE_CELLS), _cell(radius, FINE_CELLS)

    inside = np.asarray(crop.reduce(coarse)) > 127
    depth, distance = distance_transform_edt(inside), distance_transform_edt(~inside) * coarse
    rim = EDGE * depth.max()
    shape = (math.ceil(crop.height / fine), math.ceil(crop.width / fine))
    surely = _enlarged((2 * depth / max(rim, 1) - 1).clip(0, 1), shape)
    within_reach = _enlarged((1.5 - 1.5 * distance / reach).clip(0, 1), shape)
    return Outline(box, radius, inside, depth > rim, surely, (1 - surely) * within_reach)


def _lesion_in(image: Image.Image, outline: Outline, regions: Regions, evenly: bool = False) -> Lesion:
    """Masks are rough, so near the edge a pixel moves only as far as it has the lesion's colour.

    Moving all that the mask covers would lighten the skin inside it, and draw a halo.
    """
    crop, (colour, skin) = image.crop(outline.box), regions.colours()
    whole_step = (skin - colour).astype(np.float32)[:, None, None]
    if not evenly:
        whole_step = _enlarged(whole_step - _unevenness(crop, outline), outline.surely.shape)

    cell = _cell(outline.radius, FINE_CELLS)
    # The blur widens a cell to a twentieth of the radius, so that the camera's noise does not count.
    blur = ImageFilter.BoxBlur((outline.radius / FINE_CELLS + 0.5) / cell - 0.5)
    from_skin = skin.astype(np.float32)[:, None, None] - _channels(crop.reduce(cell).filter(blur))
    squared_step = np.maximum((whole_step**2).sum(axis=0), LEAST_DIFFERENCE**2)
    likeness = ((from_skin * whole_step).sum(axis=0) / squared_step).clip(0, 1)

    weights = outline.surely + outline.perhaps * likeness
    to_skin = _enlarged(weights * whole_step, (crop.height, crop.width))
    return Lesion(image, outline, regions, colour, skin, _channels(crop), to_skin)


def _unevenness(crop: Image.Image, outline: Outline) -> Field:
    """On the coarse grid, the mean colour of the lesion nearby, less its usual colour."""
    cell = _cell(outline.radius, COARSE_CELLS)
    spread, weights = TEXTURE * outline.radius / cell, outline.inside + 1e-4
    sums = gaussian_filter(_channels(crop.reduce(cell)) * weights, (0, spread, spread))
    nearby = sums / gaussian_filter(weights, spread)
    # Centred as the measured colour is, so that a fade reaches the contrast that it aims for.
    return nearby - np.median(nearby[:, outline.core], axis=1)[:, None, None]


def _cell(radius: float, cells: int) -> int:
    """The side of a grid's cell, in pixels."""
    return max(int(radius / cells), 1)


def _around(drawn: Image.Image, margin: int) -> tuple[int, int, int, int]:
    left, top, right, bottom = drawn.getbbox() or (0, 0, *drawn.size)
    return (
        max(left - margin, 0),
        max(top - margin, 0),
        min(right + margin, drawn.width),
        min(bottom + margin, drawn.height),
    )


def _channels(image: Image.Image) -> Field:
    return np.array([np.asarray(channel) for channel in image.split()], np.float32)


def _enlarged(field: NDArray, shape: tuple[int, ...]) -> Field:
    if field.shape[-2:] == shape:
        return field.astype(np.float32, copy=False)
    if field.ndim == 3:
        return np.array([_enlarged(channel, shape) for channel in field])
    picture = Image.fromarray(field.astype(np.float32, copy=False))
    return np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
