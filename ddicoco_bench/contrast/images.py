"""The images to label, and their masks, by id."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.contrast_file import read_contrast
from ddicoco_bench.contrast.mask_folder import are_masks
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.ids import has_image_ending, id_keys, match_ids, stems
from ddicoco_bench.files.images import FORMAT_NAMES, StoredFile, list_files
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.progress import tell

MOST_NAMED = 200
MASK_ENDINGS = ("mask", "segmentation", "seg", "lesion")
MASK_NAMING = f"A mask has its image's name, alone or followed by {', '.join('_' + e for e in MASK_ENDINGS)}."
_MASK_ENDING = rf"(?i)[_\-. ]({'|'.join(MASK_ENDINGS)})$"


def list_images(source: Path, masks: Path | None = None) -> dict[str, StoredFile]:
    """Every image below a folder or in a zip, but for masks that lie among them."""
    files = list_files(source, None)
    if masks is not None and source.resolve() in masks.resolve().parents:
        inside = set(list_files(source / masks.resolve().relative_to(source.resolve()), None))
        files = [file for file in files if file not in inside]
    is_image = has_image_ending(pd.Series([file.name for file in files], dtype=TEXT))
    names = _stems(files)[is_image]
    # `left_seg.png` is a photograph, unless there is a `left` for it to be the mask of.
    bases = names.str.replace(_MASK_ENDING, "", regex=True)
    is_mask = (bases != names) & id_keys(bases).isin(id_keys(names))
    # `arm_lesion.jpg` may as well be a close-up of `arm.jpg`, so its content must tell.
    is_doubtful = is_mask & names.str.lower().str.endswith("lesion")
    if not are_masks([files[index] for index in names.index[is_doubtful]]):
        is_mask &= ~is_doubtful
    if others := [files[index].name for index in np.flatnonzero(~is_image)]:
        tell(f"Left out, as not {FORMAT_NAMES}: {some(others, shown=MOST_NAMED)}.")
    if is_mask.any():
        tell(f"Taken for masks, not photographs: {some(files[i].name for i in names.index[is_mask])}.")
    names = names[~is_mask]
    if names.empty:
        raise InputError(f"{source} holds no {FORMAT_NAMES} image.")
    if (repeated := names.duplicated(keep=False)).any():
        raise InputError(
            f"Images are known by name, and these share one: {some(files[i] for i in names.index[repeated])}."
        )
    return {name: files[index] for name, index in sorted(zip(names, names.index, strict=True))}


def without_contrast(images: dict[str, StoredFile], contrast: TableSource) -> dict[str, StoredFile]:
    """Those that a `contrast.csv` gives no value."""
    values, _ = read_contrast(file := read_table(contrast, ["image_id", "contrast"]))
    file.raise_faults()
    rows = match_ids(pd.Series(list(images), dtype=TEXT), values.dropna(subset="contrast")["image_id"])
    if (rows >= 0).all():
        raise InputError(f"{file.name} has a value for every image, so there is none to label.")
    return {name: image for (name, image), row in zip(images.items(), rows, strict=True) if row < 0}


def find_masks(images: dict[str, StoredFile], source: Path) -> list[list[StoredFile]]:
    """Each image's masks. It names the files that are no image's, whose ending may be unknown."""
    files = mask_files(source, images.values())
    found = masks_named(list(images), files)
    matched = {file for own in found for file in own}
    if unmatched := [file.name for file in files if file not in matched]:
        message = f"These files in {source} are the mask of no image: {some(unmatched)}. {MASK_NAMING}"
        if not matched:
            raise InputError(message)
        tell(message)
    return found


def mask_files(source: Path, photographs: Iterable[StoredFile]) -> list[StoredFile]:
    taken = {(file.path.resolve(), file.member) for file in photographs}
    return [file for file in list_files(source) if (file.path.resolve(), file.member) not in taken]


def masks_named(images: Sequence[str], files: list[StoredFile]) -> list[list[StoredFile]]:
    """Each image's masks: the files with its name, with or without one of `MASK_ENDINGS`."""
    names, ids = _stems(files), pd.Series(list(images), dtype=TEXT)
    whole, bases = (match_ids(each, ids) for each in (names, names.str.replace(_MASK_ENDING, "", regex=True)))
    found: list[list[StoredFile]] = [[] for _ in images]
    for file, row in zip(files, np.where(whole >= 0, whole, bases), strict=True):
        if row >= 0:
            found[row].append(file)
    return found


def _stems(files: list[StoredFile]) -> pd.Series:
    return stems(pd.Series([file.name for file in files], dtype=TEXT))
