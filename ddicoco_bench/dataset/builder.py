"""The `datasets` builder: a benchmark's table attached to the user's own images."""

from collections.abc import Iterator
from typing import Any

import datasets
import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.files.stripping import without_metadata
from ddicoco_bench.progress import cores, map_on_cores

BATCH_SIZE = 32


class BenchmarkBuilder(datasets.GeneratorBasedBuilder):
    """One split a fold. Unreadable images are gathered in `faults`, so that all can be reported at once."""

    DEFAULT_WRITER_BATCH_SIZE = BATCH_SIZE

    def __init__(self, benchmark: Benchmark, files: list[StoredFile], cache_dir: str) -> None:
        self.table, self.files = benchmark.public_table(), files
        if benchmark.has_patients:  # A number of our own, which tells no one who the patient is.
            self.table = self.table.assign(cluster=benchmark.table["cluster"])
        self.faults: list[str] = []
        super().__init__(cache_dir=cache_dir)

    def _info(self) -> datasets.DatasetInfo:
        features = {name: _feature(column) for name, column in self.table.items()}
        features["label"] = datasets.ClassLabel(names=["benign", "malignant"])
        return datasets.DatasetInfo(
            features=datasets.Features({"image": datasets.Image(mode="RGB"), **features})
        )

    def _split_generators(self, dl_manager: object) -> list[datasets.SplitGenerator]:
        folds = sorted(self.table["fold"].unique())
        return [datasets.SplitGenerator(f"fold{fold}", {"fold": fold}) for fold in folds]

    def _generate_examples(self, fold: int) -> Iterator[tuple[int, dict[Any, Any]]]:
        rows = self.table[self.table["fold"] == fold]
        files = [self.files[row] for row in rows.index]
        # The next batch is checked while this one is written.
        images = map_on_cores(self._encode, files, f"Fold {fold}", ahead=BATCH_SIZE + cores())
        for key, (row, image) in enumerate(zip(rows.to_dict("records"), images, strict=True)):
            yield key, {"image": image, **row}

    def _encode(self, file: StoredFile) -> dict[str, bytes | None] | None:
        try:
            return {"bytes": without_metadata(file), "path": None}
        except InputError as error:
            self.faults.append(str(error))
            return None


def _feature(column: pd.Series) -> Any:
    return datasets.Value(
        "float64" if is_float_dtype(column) else "int64" if is_integer_dtype(column) else "string"
    )
