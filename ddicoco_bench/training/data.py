"""Finding, checking and caching a run's images before any training starts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.isic import ISIC_IMAGES, load_isic
from ddicoco_bench.benchmark.table import table_checksum
from ddicoco_bench.errors import SHOWN, InputError, count, raise_faults, some
from ddicoco_bench.progress import tell
from ddicoco_bench.training.image_cache import ImageCache, cache_images
from ddicoco_bench.training.loop import Images
from ddicoco_bench.training.record import IsicRecord

_SUBSET = "--isic-subset trains on the others, and the run's record says so"


@dataclass(frozen=True)
class IsicImages:
    images: Images
    lesions: pd.Series
    record: IsicRecord


def require_readable(cache: ImageCache) -> None:
    raise_faults("The benchmark's images", _unreadable(cache))


def cache_isic(folder: Path, size: int, *, subset: bool, test_images: ImageCache) -> IsicImages:
    isic = load_isic(folder)
    present = np.array([file is not None for file in isic.files])
    if not present.any():
        raise InputError(f"{folder} has ISIC 2019's tables but none of its images.")
    missing = isic.table["image_id"][~present]
    faults = (
        [f"no file for {len(missing):,} of {count(len(present), 'image')}: {some(missing)}"]
        if len(missing)
        else []
    )
    raise_faults(folder, [*faults, _SUBSET] if faults and not subset else [])
    cache = cache_images(list(filter(None, isic.files)), size)
    faults += _unreadable(cache)
    raise_faults(folder, [*faults, _SUBSET] if faults and not subset else [])
    table, digests = isic.table[present], pd.Series(cache.digests)
    # A copy of a test image would make the `ood` track a lie.
    leaked = digests.isin(test_images.digests).to_numpy()
    faults += [f"{count(int(leaked.sum()), 'image')} also in the benchmark"] if leaked.any() else []
    for fault in faults:
        tell(f"Left out of ISIC 2019: {fault}")
    used = (digests != "").to_numpy() & ~leaked
    record = IsicRecord(
        listed=len(present),
        used=int(used.sum()),
        malignant=int(table["label"][used].sum()),
        subset=bool(used.sum() < ISIC_IMAGES),
        images_sha256=cache.checksum,
        table_sha256=table_checksum(table),
    )
    return IsicImages(
        Images(cache, used.nonzero()[0], table["label"].to_numpy()[used]), table["lesion"][used], record
    )


def _unreadable(cache: ImageCache) -> list[str]:
    more = len(cache.faults) - SHOWN
    return [*cache.faults[:SHOWN], *([f"{count(more, 'more unreadable image')}"] if more > 0 else [])]
