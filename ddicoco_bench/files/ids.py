"""Matching the ways people write an image's name to the ids of a known set of images."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ddicoco_bench.files.text import positions_in

IMAGE_ENDINGS = ("png", "jpg", "jpeg", "jfif", "jpe", "tif", "tiff", "bmp", "webp", "heic", "heif")
# In order of trust: a bare `id` is often just a row counter.
ID_COLUMNS = (
    "image_id", "ddi_file", "image", "image_name", "image_file", "img_id", "img", "img_name", "filename",
    "file_name", "file", "fname", "image_path", "img_path", "filepath", "path", "isic_id", "ddi_id", "id",
)  # fmt: skip
_ENDINGS = rf"(\.({'|'.join(IMAGE_ENDINGS)}))+$"


def stems(names: pd.Series) -> pd.Series:
    """File names without their folders and image endings."""
    files = names.str.replace(r"^.*[/\\]", "", regex=True)
    # A table's cells are read without the spaces around them, so an id can have none.
    return files.str.replace("(?i)" + _ENDINGS, "", regex=True).str.strip()


def has_image_ending(names: pd.Series) -> NDArray[np.bool_]:
    return names.str.lower().str.endswith(tuple(f".{ending}" for ending in IMAGE_ENDINGS)).to_numpy(bool)


def id_keys(names: pd.Series) -> pd.Series:
    """One key for all spellings of an id: `67`, `67.0`, `000067` and `C:\\ddi\\000067.PNG.png`."""
    # macOS stores accents in file names apart from their letters.
    keys = stems(names).str.normalize("NFC").str.lower().str.removesuffix("_downsampled")
    return keys.str.replace(r"^0*(\d+)(\.0)?$", r"\1", regex=True)


def match_ids(names: pd.Series, known: pd.Series) -> NDArray[np.intp]:
    """Each name's position in `known`, or -1 where it matches none of them, or several."""
    positions = _positions(names, known)
    # Most files differ from the ids only in their ending, and that is quick to try.
    if (unmatched := positions < 0).any() and has_image_ending(first := names[unmatched][:1]).all():
        ending = "." + first.iloc[0].rpartition(".")[2]
        positions[unmatched] = _positions(names[unmatched].str.removesuffix(ending), known)
    if (unmatched := positions < 0).any():
        positions[unmatched] = _positions(id_keys(names[unmatched]), id_keys(known))
    return positions


def _positions(names: pd.Series, known: pd.Series) -> NDArray[np.intp]:
    positions = positions_in(names, known)
    # Where every known name was found in a place of its own, none can be repeated.
    if positions.max(initial=-1) < 0 or np.bincount(positions + 1, minlength=len(known) + 1)[1:].all():
        return positions
    is_repeated = np.append(known.duplicated(keep=False), False)
    return np.where(is_repeated[positions], -1, positions)
