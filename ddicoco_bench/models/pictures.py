"""A benchmark's images for a model to score: from files, or from the prepared dataset."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ddicoco_bench.benchmark.images import require_images
from ddicoco_bench.benchmark.prepared import prepared_benchmark
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.contrast.regions import Photograph, open_photograph
from ddicoco_bench.errors import InputError, kind, some
from ddicoco_bench.files.ids import match_ids
from ddicoco_bench.files.images import StoredFile, read_image
from ddicoco_bench.files.text import TEXT


class Pictures:
    """`rows` are those of the benchmark that have an image: all, unless one split of the dataset is given."""

    def __init__(self, benchmark: Benchmark, images: Any) -> None:
        self.files: list[StoredFile] = []
        if images is None and benchmark.folder and prepared_benchmark(benchmark.folder):
            images = benchmark.folder
        is_path = isinstance(images, str | os.PathLike)
        if is_path and prepared_benchmark(Path(images).expanduser()):
            from ddicoco_bench.dataset.loading import load

            self._use_dataset(benchmark, load(path=images))
        elif is_path or images is None:
            self.files, self.rows = require_images(benchmark, images), np.arange(len(benchmark))
        else:
            self._use_dataset(benchmark, images)

    def read(self, row: int, least_side: int | None = None) -> Image.Image:
        """Upright, in RGB."""
        if self.files:
            return read_image(self.files[row], at_least=least_side)
        split, position = self._places[row]
        return split[position]["image"].convert("RGB")

    def photograph(self, row: int, least_side: int | None = None) -> Photograph:
        """The same pixels, with what measuring needs to know of the file."""
        if self.files:
            return open_photograph(self.files[row], least_side, srgb=False)
        return Photograph(self.read(row))

    @cached_property
    def stamps(self) -> list[str]:
        """They change whenever the images do."""
        return [file.stamp for file in self.files] or self._fingerprints

    def digests(self) -> set[str]:
        """Of the files' bytes, as a checkpoint notes them. The dataset's files are not the originals."""
        return {file.digest() for file in self.files}

    def _use_dataset(self, benchmark: Benchmark, dataset: Any) -> None:
        splits = list(dataset.values()) if isinstance(dataset, dict) else [dataset]
        if not all(hasattr(s, "__len__") and "image_id" in getattr(s, "column_names", ()) for s in splits):
            raise InputError(
                f"`images` is a folder, a zip or the prepared dataset (not streamed), not {kind(dataset)}."
            )
        ids = pd.Series([name for split in splits for name in split["image_id"]], dtype=TEXT)
        if ((rows := match_ids(ids, benchmark.table["image_id"])) < 0).any():
            raise InputError(
                f"The dataset has images that {benchmark.name} lacks: {some(ids[rows < 0])}. Name its "
                "benchmark."
            )
        self._fingerprints = [split._fingerprint for split in splits]
        places = ((split, position) for split in splits for position in range(len(split)))
        self._places, self.rows = dict(zip(rows.tolist(), places, strict=True)), np.unique(rows)
