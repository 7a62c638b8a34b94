"""The colours of a lesion's interior and of a ring of skin around it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import binary_fill_holes, distance_transform_edt

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.images import StoredFile, as_rgb, as_srgb, open_image

Flags = NDArray[np.bool_]
SAMPLES_PER_RADIUS = 15
MAX_SAMPLES_ACROSS = 400
MIN_SAMPLES = 12
# The interior leaves out this share of the lesion's depth. The ring's limits are distances from the
# lesion's edge, in radii of a disc of its area.
EDGE = 0.3
RING = (0.25, 1.0)
THINNEST = 0.2  # A lesion is at least this deep, in those radii.
BLACK = 24
WARMEST = 0.75
INK_DARKER, INK_BLUER = 0.88, 15
# A step to a neighbour is sharp from this share of the pixel's level. The offset keeps the camera's
# noise from counting as sharp on dark skin.
SHARP, LEVEL_OFFSET = 0.2, 30


@dataclass(frozen=True)
class Photograph:
    image: Image.Image  # Upright, in RGB.
    alpha: Image.Image | None = None  # What is transparent is not skin, whatever colour lies under it.
    orientation: int = 1  # How it was stored.
    full_size: tuple[int, int] = (0, 0)  # `image` may have been decoded smaller.


def open_photograph(file: StoredFile, at_least: int | None = None, *, srgb: bool = True) -> Photograph:
    opened = open_image(file, at_least=at_least)
    alpha = opened.convert("RGBA").getchannel("A") if opened.has_transparency_data else None
    return Photograph(
        (as_srgb if srgb else as_rgb)(opened, file),
        alpha,
        opened.info["stored_orientation"],
        opened.info["full_size"],
    )


@dataclass(frozen=True)
class Regions:
    """A grid of pixels around the lesion: picked, not blended, so that hair stays apart."""

    box: tuple[float, float, float, float]
    pixels: NDArray[np.uint8]
    interior: Flags
    ring: Flags

    def of(self, image: Image.Image) -> Regions:
        """The same places in an edited copy of the photograph."""
        pixels = image.resize(self.ring.shape[::-1], Image.Resampling.NEAREST, self.box)
        return replace(self, pixels=np.asarray(pixels))

    def colours(self) -> tuple[NDArray, NDArray]:
        return robust_colour(self.pixels[self.interior]), robust_colour(self.pixels[self.ring])


def find_regions(photograph: Photograph, mask: Flags) -> Regions:
    image, radius = photograph.image, math.sqrt(np.count_nonzero(mask) / math.pi)
    if not radius:
        raise InputError("the mask is empty")
    margin = radius * RING[1] + 1
    spans = [np.flatnonzero(mask.any(axis=axis))[[0, -1]].tolist() for axis in (0, 1)]
    (left, right), (top, bottom) = (
        (max(first - margin, 0), min(last + 1 + margin, size))
        for (first, last), size in zip(spans, mask.shape[::-1], strict=True)
    )
    scale_x, scale_y = image.width / mask.shape[1], image.height / mask.shape[0]
    step = max(radius / SAMPLES_PER_RADIUS, max(right - left, bottom - top) / MAX_SAMPLES_ACROSS, 1 / scale_x)
    columns, rows = _centres(left, right, step), _centres(top, bottom, step)
    lesion = mask[np.ix_(rows, columns)]
    box = (
        left * scale_x,
        top * scale_y,
        min(right * scale_x, image.width),
        min(bottom * scale_y, image.height),
    )
    pixels = np.asarray(image.resize((len(columns), len(rows)), Image.Resampling.NEAREST, box))
    depth = distance_transform_edt(lesion)
    if depth.max() * step < THINNEST * radius or binary_fill_holes(lesion).sum() > 1.5 * lesion.sum():
        raise InputError("the mask is a line or an outline, not a filled shape")
    alpha = photograph.alpha and photograph.alpha.resize(pixels.shape[1::-1], Image.Resampling.NEAREST, box)
    is_opaque = np.asarray(alpha) > 250 if alpha else True
    interior = (depth > EDGE * depth.max()) & is_opaque
    if np.count_nonzero(interior) < MIN_SAMPLES:
        raise InputError("the mask is all but empty: too few pixels lie inside it")
    distance = distance_transform_edt(~lesion) * step / radius
    around = (distance > RING[0]) & (distance <= RING[1]) & is_opaque
    ring = _skin_like(pixels, around)
    if np.count_nonzero(ring) < MIN_SAMPLES:
        raise InputError("the mask is all but full: too little skin lies around it")
    if _is_hairy(pixels, around):
        raise InputError("hair or other clutter hides the skin around the lesion: pick points with `label`")
    return Regions(box, pixels, interior, ring)


def robust_colour(pixels: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The mean of the pixels near the median colour: hair, glare and ink lie far from it."""
    channels = np.ascontiguousarray(pixels.T, np.float32)
    middle = len(pixels) // 2
    centre = np.sort(channels)[:, middle]
    for _ in range(2):
        distance = np.abs(channels - centre[:, None]).sum(axis=0)
        near = distance <= 3 * np.partition(distance, middle)[middle]
        centre = channels @ near / np.count_nonzero(near)
    return centre.astype(float).round(2)


def _skin_like(pixels: NDArray[np.uint8], ring: Flags) -> Flags:
    """The ring without dark corners and ink, either of which may cover most of it.

    Ink is darker and bluer than the ring's reddest part. Being relative, that holds in any light.
    """
    red, green, blue = pixels.astype(np.int16).transpose(2, 0, 1)
    lit = ring & (np.maximum(red, np.maximum(green, blue)) > BLACK)
    if not lit.any():
        return lit
    warmth = red - blue
    warmths = warmth[lit]
    reference = np.partition(warmths, rank := int(len(warmths) * WARMEST))[rank]
    darker = red < INK_DARKER * red[lit & (warmth >= reference)].mean()
    return lit & ~(darker & (warmth < reference - INK_BLUER))


def _is_hairy(pixels: NDArray[np.uint8], ring: Flags) -> bool:
    """Whether most of the ring changes sharply from pixel to pixel, as shading and dark corners do not."""
    green = pixels[..., 1].astype(np.int16)
    here = green[1:, 1:]
    step = np.maximum(np.abs(here - green[:-1, 1:]), np.abs(here - green[1:, :-1]))
    is_sharp = (step > SHARP * (here + LEVEL_OFFSET))[ring[1:, 1:]]
    return bool(2 * np.count_nonzero(is_sharp) > len(is_sharp))


def _centres(start: float, stop: float, step: float) -> NDArray[np.intp]:
    count = max(round((stop - start) / step), 1)
    return (start + (np.arange(count) + 0.5) * (stop - start) / count).astype(np.intp)
