"""The colours of a HEIC that names its colour space in an `nclx` box (ITU-T H.273), with no ICC profile."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from ddicoco_bench.colour import TO_XYZ, linear_levels, srgb_levels
from ddicoco_bench.errors import InputError

SRGB_OR_UNSTATED = (1, 2)  # Codes of primaries.
# Codes of transfer curves that viewers show as sRGB's: its own, the video standards', and "unstated".
ORDINARY_CURVES = (1, 2, 6, 13, 14, 15)
GRID = 52  # Every fifth level is converted, and the rest are interpolated.


def from_nclx(image: Image.Image, nclx: Mapping[str, float], file: object) -> Image.Image:
    """An RGB image in sRGB."""
    if nclx["transfer_characteristics"] not in ORDINARY_CURVES:
        raise InputError(f"{file} is in HDR, or has another unusual tone curve. Export it in sRGB.")
    if nclx["color_primaries"] in SRGB_OR_UNSTATED:
        return image
    to_srgb = np.linalg.solve(TO_XYZ, _to_xyz(nclx))
    blue, green, red = np.meshgrid(*[np.linspace(0, 255, GRID)] * 3, indexing="ij")
    converted = srgb_levels(linear_levels(np.stack([red, green, blue], -1)) @ to_srgb.T)
    return image.filter(ImageFilter.Color3DLUT(GRID, (converted / 255).astype(np.float32)))


def _to_xyz(nclx: Mapping[str, float]) -> NDArray[np.float64]:
    """The primaries, scaled so that together they make sRGB's white."""
    x, y = (
        np.array([nclx[f"color_primary_{name}_{axis}"] for name in ("red", "green", "blue")]) for axis in "xy"
    )
    primaries = np.array([x, y, 1 - x - y])
    return primaries * np.linalg.solve(primaries, TO_XYZ.sum(axis=1))
