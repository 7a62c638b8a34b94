"""Contrast between two sRGB colours. Colours are arrays whose last axis is R, G, B from 0 to 255."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
CHANNEL_WEIGHTS = np.array([0.2126, 0.7152, 0.0722])
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], CHANNEL_WEIGHTS, [0.0193, 0.1192, 0.9505]])


def mean_colour(samples: ArrayLike) -> NDArray[np.int64]:
    """DDI-CoCo's average of the colours along the last axis but one: root mean square, rounded."""
    return np.rint(np.sqrt(np.mean(np.asarray(samples, float) ** 2, axis=-2))).astype(np.int64)


def wcag_contrast(lesion: ArrayLike, skin: ArrayLike) -> Floats:
    """The contrast ratio of WCAG 2, from 1 (equally light) to 21 (black against white)."""
    return _ratio(luminance(lesion), luminance(skin))


def released_contrast(lesion: ArrayLike, skin: ArrayLike) -> Floats:
    """The score in the released DDI-CoCo workbook, which is not the WCAG ratio that the paper names."""
    return _ratio(_released_luminance(lesion), _released_luminance(skin))


FORMULAS: dict[str, Callable[[ArrayLike, ArrayLike], Floats]] = {
    "wcag": wcag_contrast,
    "released": released_contrast,
}


def contrast_groups(contrast: ArrayLike, cut: float) -> NDArray[np.str_]:
    """`high` above the cut, `low` at or below it, and empty where there is no contrast."""
    contrast = np.asarray(contrast, float)
    return np.select([contrast > cut, contrast <= cut], ["high", "low"], "")


def luminance(colour: ArrayLike) -> Floats:
    """WCAG's relative luminance, from 0 to 1."""
    return linear_levels(colour) @ CHANNEL_WEIGHTS


def delta_e(first: ArrayLike, second: ArrayLike) -> Floats:
    """The CIEDE2000 colour difference, which counts hue and saturation as well as lightness."""
    return ciede2000(_lab(first), _lab(second))


def ciede2000(first: Floats, second: Floats) -> Floats:
    """Between two CIELAB colours, in the steps of Sharma, Wu and Dalal (2005). Angles are in degrees."""
    lightness, a, b = np.moveaxis(np.stack([first, second]), -1, 0)
    a = a * (1.5 - _chroma_weight(np.hypot(a, b).mean(axis=0)) / 2)
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360

    turn = hue[1] - hue[0]
    wraps = np.abs(turn) > 180
    turn = turn - 360 * np.sign(turn) * wraps
    hue_difference = 2 * np.sqrt(chroma[0] * chroma[1]) * np.sin(np.radians(turn / 2))
    mean_hue, mean_chroma = (hue.mean(axis=0) + 180 * wraps) % 360, chroma.mean(axis=0)
    from_middle_grey = (lightness.mean(axis=0) - 50) ** 2

    waves = ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.20, 4, -63))
    hue_weight = 1 + sum(size * np.cos(np.radians(times * mean_hue + phase)) for size, times, phase in waves)
    in_lightness = (lightness[1] - lightness[0]) / (
        1 + 0.015 * from_middle_grey / np.sqrt(20 + from_middle_grey)
    )
    in_chroma = (chroma[1] - chroma[0]) / (1 + 0.045 * mean_chroma)
    in_hue = hue_difference / (1 + 0.015 * mean_chroma * hue_weight)
    blue_rotation = np.sin(np.radians(60 * np.exp(-(((mean_hue - 275) / 25) ** 2))))
    interaction = -2 * _chroma_weight(mean_chroma) * blue_rotation * in_chroma * in_hue
    return np.sqrt(in_lightness**2 + in_chroma**2 + in_hue**2 + interaction)


def _chroma_weight(chroma: Floats) -> Floats:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))


def _lab(colour: ArrayLike) -> Floats:
    """CIELAB, under sRGB's own white."""
    xyz = linear_levels(colour) @ TO_XYZ.T / TO_XYZ.sum(axis=1)
    x, y, z = np.moveaxis(np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def srgb_levels(linear: Floats) -> Floats:
    """The inverse of `linear_levels`. What lies outside sRGB's gamut is clipped."""
    linear = linear.clip(0, 1)
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def linear_levels(colour: ArrayLike) -> Floats:
    """Each channel in proportion to its light, from 0 to 1."""
    scaled = np.asarray(colour, float) / 255
    return np.where(scaled <= 0.04045, scaled / 12.92, _expand(scaled))


def _released_luminance(colour: ArrayLike) -> Floats:
    # The release expands only the darkest channels, and without scaling them first.
    channels = np.asarray(colour, float)
    return np.where(channels <= 10, _expand(channels), channels / 255) @ CHANNEL_WEIGHTS


def _expand(channels: Floats) -> Floats:
    return ((channels + 0.055) / 1.055) ** 2.4


def _ratio(first: Floats, second: Floats) -> Floats:
    return (np.maximum(first, second) + 0.05) / (np.minimum(first, second) + 0.05)
