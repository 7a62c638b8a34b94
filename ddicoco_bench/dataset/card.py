"""The README of a prepared folder, whose header tells `load_dataset` the configs and splits."""

from pathlib import Path
from shutil import copyfile

from huggingface_hub import DatasetCard

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.files.shipped import shipped_folder

_OWN_CARD = """---
viewer: false
---
# A benchmark prepared by ddicoco-bench

{images} The default config has every image in the split `test`; `fold0` to `fold4` have `train` and `test`.
"""


def write_card(folder: Path, benchmark: Benchmark, shards: dict[str, list[str]]) -> None:
    """`shards` are each fold's Parquet files, relative to the folder."""
    if benchmark.built_in:
        page, *figures = (shipped_folder("dataset_card") / name for name in benchmark.built_in.card)
        card = DatasetCard.load(page)
        for figure in figures:
            copyfile(figure, folder / figure.name)
    else:
        images = (
            "These images are synthetic."
            if benchmark.synthetic
            else "These images keep their source's terms."
        )
        card = DatasetCard(_OWN_CARD.format(images=images))
    every = [file for files in shards.values() for file in files]
    splits = {"default": {"test": every}} | {
        fold: {"train": [file for file in every if file not in files], "test": list(files)}
        for fold, files in shards.items()
    }
    card.data["configs"] = [
        {
            "config_name": name,
            "data_files": [{"split": split, "path": paths} for split, paths in parts.items() if paths],
        }
        for name, parts in splits.items()
    ]
    card.save(folder / "README.md")
