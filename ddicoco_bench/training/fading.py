"""Fading as an augmentation: each image's change for a whole fade, cached beside the image."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from torch import Tensor

from ddicoco_bench.contrast.editing import as_picture
from ddicoco_bench.contrast.finder.finding import DECODED_SIDE, HEAD_FILE
from ddicoco_bench.contrast.lesion_masks import LesionMasks
from ddicoco_bench.contrast.regions import open_photograph
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.cache import sha256_of
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.models.scorer import as_square
from ddicoco_bench.progress import tell
from ddicoco_bench.training.image_cache import ImageCache, cache_squares

# A change from -254 to 254 is stored as half of itself, around this level.
NO_CHANGE = 128
UNFADED_SHARE = 0.5  # Of the training images in each epoch.


def cache_fades(
    ids: Sequence[str], files: Sequence[StoredFile], size: int, folder: Path | None
) -> tuple[ImageCache, ImageCache, str]:
    """The images, their changes, and a checksum of the masks or of the finder that those came from."""
    masks, unusable = LesionMasks(ids, files, folder), []
    digests = [[file.digest() for file in own] for own in masks.given]
    source = (
        f"found {sha256_of(HEAD_FILE)}"
        if masks.are_found
        else hashlib.sha256(repr(digests).encode()).hexdigest()
    )

    def squares(row: int) -> list[Image.Image]:
        photograph = open_photograph(files[row], max(size, DECODED_SIDE), srgb=False)
        field = Image.new("RGB", photograph.image.size, (NO_CHANGE,) * 3)
        try:
            lesion = masks.lesion(row, photograph)
            field.paste(as_picture(lesion.to_skin / 2 + NO_CHANGE), lesion.outline.box)
        except InputError:
            unusable.append(row)
        return [as_square(photograph.image, size), as_square(field, size)]

    cache = cache_squares(
        files, size, squares, layers=2, further_key=f"with fades {source}", while_building=masks.finding
    )
    if unusable:
        tell(f"{count(len(unusable), 'image')} without a usable mask will never be faded.")
    return cache, replace(cache, layer=1), source


def draw_shares(rng: np.random.Generator, shape: tuple[int, ...], most: float) -> np.ndarray:
    return rng.uniform(0, most, shape) * (rng.random(shape) >= UNFADED_SHARE)


def fade(images: Tensor, changes: Tensor, shares: Tensor) -> Tensor:
    """Images and changes are as `read_batches` gives them."""
    return (images + shares[:, None, None, None] * 2 * (changes - NO_CHANGE / 255)).clamp(0, 1)
