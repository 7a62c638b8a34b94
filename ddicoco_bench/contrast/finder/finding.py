"""From the network's map of chances to one lesion, or to the reason why there is none."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import binary_dilation, binary_fill_holes, binary_propagation, label

from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.contrast.regions import Flags, Photograph, Regions, find_regions
from ddicoco_bench.errors import InputError

HEAD_FILE = Path(__file__).with_name("finder_head.safetensors")
SIDE = 224
DECODED_SIDE = 1200  # A large JPEG is decoded at no less than this, which is several times quicker.
USUAL_SKIN = np.array([205, 170, 155])
POSSIBLE, LIKELY, CERTAIN = 0.4, 0.7, 0.9  # Chances at which outlines are drawn.
LEAST_STRENGTH = 0.8  # The mean chance inside a lesion that is trusted.
MOST_DOUBT = 0.13  # About an eighth of the contrast.
RIVAL_SHARE = 0.5  # A second blot this strong, beside the first, could be the lesion.
# A lesion under this share of the photograph's side is looked at again, in a frame of so many times its size.
SMALL, CLOSER_FRAME, LEAST_CLOSER_SIDE = 0.12, 4.5, 120
NO_LESION = "unsure: no lesion stands out"
Box = tuple[int, int, int, int]
Chances = NDArray[np.float32]


def view_of(image: Image.Image, box: Box | None = None) -> NDArray[np.uint8]:
    """What the network sees: a square, scaled in colour so that all skin and all light look much alike."""
    square = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box, reducing_gap=2)
    skin = np.quantile(np.asarray(square)[::8, ::8].reshape(-1, 3), 0.75, axis=0)
    gains = (USUAL_SKIN / np.maximum(skin, 1)).clip(0.85, 5)
    return np.asarray(
        square.point(np.outer(gains, np.arange(256)).round().clip(0, 255).astype(int).ravel().tolist())
    )


@dataclass(frozen=True, eq=False)
class Found:
    """The best guess, if there is one. It is a measurement only if there is no `reason`."""

    mask: Flags | None
    regions: Regions | None
    confidence: float
    reason: str = ""
    doubt: float = 0  # How far other plausible outlines move the contrast, as the log of a ratio.


def find_lesion(photograph: Photograph, network: Callable[[list[NDArray[np.uint8]]], Chances]) -> Found:
    image = photograph.image
    box: Box = (0, 0, *image.size)
    chances = network([view_of(image)])[0]
    glimpses = _blots(chances, LIKELY) or _blots(chances, POSSIBLE)
    if glimpses and (closer := _closer_box(glimpses[0], image.size)):
        chances, box = network([view_of(image, closer)])[0], closer
    if not (blots := _blots(chances, LIKELY)):
        return Found(None, None, float(chances.max()) / 2, NO_LESION)

    def outline(blot: Flags, level: float) -> Flags:
        joined = binary_propagation(blot, mask=chances > level)
        return _in_photograph(chances * binary_dilation(joined), box, image.size, level)

    mask, strength = outline(blots[0], LIKELY), float(chances[blots[0]].mean())
    try:
        regions = find_regions(photograph, mask)
    except InputError as error:
        return Found(None, None, strength / 2, str(error).replace("the mask", "the found lesion"))
    rivals = [blot for blot in blots[1:2] if chances[blot].sum() > RIVAL_SHARE * chances[blots[0]].sum()]
    others = [outline(blots[0], level) for level in (POSSIBLE, CERTAIN)] + [
        outline(b, LIKELY) for b in rivals
    ]
    doubt = _doubt(photograph, regions, others)
    if strength < LEAST_STRENGTH:
        reason = NO_LESION
    elif doubt > MOST_DOUBT:
        reason = "unsure: the contrast depends on where the lesion is taken to be"
    else:
        reason = ""
    return Found(mask, regions, strength * math.exp(-2 * doubt), reason, doubt)


def _blots(chances: Chances, level: float) -> list[Flags]:
    """The two strongest regions that pass the level."""
    numbers, count = label(chances > level)
    strengths = np.bincount(numbers.ravel(), chances.ravel() ** 4)[1:]
    return [binary_fill_holes(numbers == number + 1) for number in np.argsort(-strengths)[: min(count, 2)]]


def _closer_box(blot: Flags, size: tuple[int, int]) -> Box | None:
    """A square around a lesion that is too small for the encoder's patches."""
    rows, columns = np.nonzero(blot)
    extent = (np.array([np.ptp(columns), np.ptp(rows)]) + 1) / len(blot)
    if extent.max() > SMALL:
        return None
    side = min(max(CLOSER_FRAME * (extent * size).max(), LEAST_CLOSER_SIDE), min(size))
    centre = (np.array([columns.mean(), rows.mean()]) + 0.5) / len(blot) * size
    left, top = (centre - side / 2).clip(0, np.subtract(size, side)).astype(int).tolist()
    return (left, top, left + int(side), top + int(side)) if side < 0.8 * max(size) else None


def _in_photograph(chances: Chances, box: Box, size: tuple[int, int], level: float) -> Flags:
    """Where the chances pass the level, as a mask of the photograph's shape."""
    scale = min(SIDE / max(box[2] - box[0], box[3] - box[1]), 1)
    left, top, right, bottom = (round(edge * scale) for edge in box)
    smooth = Image.fromarray(chances).resize(
        (max(right - left, 1), max(bottom - top, 1)), Image.Resampling.BILINEAR
    )
    mask = np.zeros((max(round(size[1] * scale), 1), max(round(size[0] * scale), 1)), bool)
    mask[top : top + smooth.height, left : left + smooth.width] = np.asarray(smooth) > level
    return mask


def _doubt(photograph: Photograph, regions: Regions, others: list[Flags]) -> float:
    contrast, moves = wcag_contrast(*regions.colours()), [0.0]
    for mask in others:
        with suppress(InputError):
            moves.append(abs(math.log(wcag_contrast(*find_regions(photograph, mask).colours()) / contrast)))
    return max(moves)
