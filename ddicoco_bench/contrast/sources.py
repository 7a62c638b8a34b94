"""An image's colours from its points or from its mask."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ddicoco_bench.contrast.masks import mask_of
from ddicoco_bench.contrast.point_colour import coloured
from ddicoco_bench.contrast.points import Label
from ddicoco_bench.contrast.preview import points_view, regions_view
from ddicoco_bench.contrast.regions import Flags, Photograph, Regions, find_regions, open_photograph
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.images import UPRIGHT, StoredFile, open_image, read_image
from ddicoco_bench.files.outputs import Kind, signature

FINDER = "finder"
FOUND_MASK = Kind.signed("found mask")
# Colour differences, in levels of the channel that differs most.
NO_DIFFERENCE, CLEAR_DIFFERENCE = 4, 25


@dataclass(frozen=True, eq=False)
class Measurement:
    """The lesion's and the skin's colour, or else the reason why there are none."""

    colours: ArrayLike = np.nan
    method: str = ""
    reason: str = ""
    confidence: float = np.nan  # Of a found lesion, from 0 to 1.
    source: str = ""  # The name of the points file or the mask, or `FINDER`.
    view: Callable[[], Image.Image] | None = field(default=None, repr=False)  # For the preview.


def from_points(file: StoredFile, label: Label) -> Measurement:
    is_finished = label.skipped is None and label.next_region is None
    colours = (coloured(label, file) if is_finished else label).colours()
    return Measurement(colours, "points", view=lambda: points_view(read_image(file, srgb=True), label))


def from_mask(file: StoredFile, masks: list[StoredFile]) -> Measurement:
    _only(masks)  # Before the photograph is decoded for nothing.
    photograph = open_photograph(file)
    _, regions, measured = checked_mask(photograph, masks)
    return replace(measured, view=lambda: regions_view(photograph.image, regions))


def checked_mask(photograph: Photograph, masks: list[StoredFile]) -> tuple[Flags, Regions, Measurement]:
    """Its errors give a cause that names no file and then, after a colon, any particulars."""
    file = _only(masks)
    try:
        stored = open_image(file)
    except InputError as error:
        raise InputError(f"the mask cannot be read: {error}") from error
    mask = mask_of(stored, photograph.image.size)
    regions = find_regions(photograph, mask)
    _check_placement(photograph, mask, colours := regions.colours())
    # A mask that we found and saved is still a found one.
    method = "found" if stored.info.get("Software") == signature(FOUND_MASK.name) else "mask"
    return mask, regions, Measurement(colours, method)


def _only(masks: list[StoredFile]) -> StoredFile:
    if len(masks) != 1:
        raise InputError(f"several masks: {some(masks)}" if masks else "the mask is missing")
    return masks[0]


def _check_placement(photograph: Photograph, mask: Flags, colours: ArrayLike) -> None:
    """Refuse a mask that may lie the wrong way round on its photograph."""
    own = _difference(colours)
    if photograph.orientation in UPRIGHT and (
        turned := _turned(photograph, mask, UPRIGHT[photograph.orientation])
    ):
        other = turned.colours()
        is_same = np.abs(np.asarray(other) - np.asarray(colours)).max() < NO_DIFFERENCE
        if not (is_same or own > 2 * _difference(other)):
            raise InputError("the mask may have been drawn before the photograph was turned upright")
    if own < NO_DIFFERENCE:
        options = filter(None, (_turned(photograph, mask, turn) for turn in Image.Transpose))
        if any(_difference(regions.colours()) > CLEAR_DIFFERENCE for regions in options):
            raise InputError("the mask lies on plain skin, and would fit if it were turned or flipped")


def _turned(photograph: Photograph, mask: Flags, turn: Image.Transpose) -> Regions | None:
    turned = np.asarray(Image.fromarray(mask).transpose(turn))
    with suppress(InputError):
        return find_regions(photograph, turned) if turned.shape == mask.shape else None
    return None


def _difference(colours: ArrayLike) -> float:
    return float(np.abs(np.diff(np.asarray(colours), axis=0)).max())
