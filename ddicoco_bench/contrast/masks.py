"""Reading a lesion mask. One that is not in a form that we understand gets a reason, never a guess."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import binary_erosion, label

from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.images import StoredFile, open_image

Flags = NDArray[np.bool_]
FAINT = 32  # In a JPEG, levels closer than this are only noise.
MOST_CLASSES = 8  # More distinct levels than this are a soft edge or a picture, not class numbers.
NEAR = 0.2  # A level within this share of the range from an end belongs to that end.
SAMPLES_ACROSS = 400


def read_mask(file: StoredFile, image_size: tuple[int, int]) -> Flags:
    return mask_of(open_image(file), image_size)


def mask_of(image: Image.Image, image_size: tuple[int, int]) -> Flags:
    """True on the lesion, at the mask's own resolution. It must be two flat regions, but for a soft edge."""
    (width, height), (their_width, their_height) = image.size, image_size
    if abs(width * their_height / (height * their_width) - 1) > 0.01 + 1 / min(width, height):
        raise InputError(
            f"the mask is {width}x{height}, not the shape of the upright {their_width}x{their_height}"
        )
    levels = _levels(image)
    low, high = levels.min().item(), levels.max().item()
    if low == high or (high - low < FAINT and image.format == "JPEG"):
        raise InputError("the mask is empty" if low == 0 or 1 < high < 128 else "the mask is full")
    step = max(max(width, height) // SAMPLES_ACROSS, 1)
    _check_two_levels(levels[::step, ::step], low, high)
    mask = levels > ((low + high) / 2 if levels.dtype.kind == "f" else (low + high) // 2)
    sides = (mask[0], mask[-1], mask[:, 0], mask[:, -1])
    if np.concatenate(sides).mean() > 0.95:
        raise InputError("the mask is full, or inverted: it covers the image's whole border")
    if any(side.all() for side in sides) and _has_frame(mask):
        raise InputError("the mask has a margin, as a saved plot does")
    return mask


def _has_frame(mask: Flags) -> bool:
    """Whether a part that fills one of the sides keeps to the edge, as no lesion of that size does."""
    parts, (height, width) = label(mask)[0], mask.shape
    along_a_side = [side[0] for side in (parts[0], parts[-1], parts[:, 0], parts[:, -1]) if side.all()]
    return not np.isin(along_a_side, parts[height // 4 : -height // 4, width // 4 : -width // 4]).all()


def _levels(image: Image.Image) -> NDArray:
    """Its opacity, if that varies, or else its lightness."""
    grey = np.asarray(image if image.mode in ("L", "F", "I", "I;16", "I;16B") else image.convert("L"))
    if not (
        image.has_transparency_data and np.ptp(alpha := np.asarray(image.convert("RGBA").getchannel("A")))
    ):
        return grey
    rows, columns = (np.count_nonzero((alpha > 0).any(axis=axis)) for axis in (1, 0))
    if np.count_nonzero(alpha) >= 0.99 * rows * columns and np.ptp(grey[alpha > 0]) > FAINT:
        raise InputError("the mask is a picture with a transparent margin, as a saved plot is")
    return alpha


def _check_two_levels(sample: NDArray, low: float, high: float) -> None:
    between = sample[(sample != low) & (sample != high)]
    if not between.size:
        return
    others = np.unique(between)
    if len(others) <= MOST_CLASSES and any(binary_erosion(sample == level).any() for level in others):
        raise InputError(
            f"the mask has several classes ({some([low, *others, high])}): keep only the lesion's"
        )
    reach = NEAR * (high - low)
    bright = np.count_nonzero(sample >= high - reach)
    if np.count_nonzero((between > low + reach) & (between < high - reach)) > bright / 2:
        raise InputError("the mask is not black and white: is it the lesion cut out, or a map of chances?")
