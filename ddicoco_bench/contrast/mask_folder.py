"""Telling masks from photographs, where a folder of masks lies below the images and repeats their names."""

import os
from collections import defaultdict
from pathlib import Path

import pandas as pd

from ddicoco_bench.contrast.masks import mask_of
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.ids import id_keys
from ddicoco_bench.files.images import StoredFile, list_files, open_image
from ddicoco_bench.files.text import TEXT

SAMPLE = 9


def find_mask_folder(source: Path) -> Path | None:
    """The one folder that holds the masks among the files that share a name, and none of the photographs."""
    files = list_files(source)
    is_repeated = id_keys(pd.Series([file.name for file in files], dtype=TEXT)).duplicated(keep=False)
    by_folder = defaultdict(list)
    for row in is_repeated.index[is_repeated]:
        by_folder[files[row].path.parent].append(files[row])
    of_masks = {folder for folder, inside in by_folder.items() if are_masks(inside)}
    if not (of_masks and source.is_dir()):
        return None
    masks = Path(os.path.commonpath(list(of_masks)))
    holds_photographs = any(folder.is_relative_to(masks) for folder in by_folder.keys() - of_masks)
    return None if masks == source or holds_photographs else masks


def are_masks(files: list[StoredFile]) -> bool:
    """Some may be unusable, which is often why their images need points."""
    return any(map(_is_mask, files[:SAMPLE]))


def _is_mask(file: StoredFile) -> bool:
    try:
        image = open_image(file)
        mask_of(image, image.size)
    except InputError:
        return False
    return True
