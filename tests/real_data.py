"""Fills the download cache from `../shared/data`, where tests and CI cannot reach the pinned addresses."""

import shutil
import tomllib
from pathlib import Path

from ddicoco_bench.benchmark.ddicoco import WORKBOOK
from ddicoco_bench.files.downloads import Download, downloads_folder

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"


def fill_cache():
    copies = {WORKBOOK: DATA / "ddicoco" / "DDI-CoCo.xlsx"}
    for entry in ROOT.glob("submissions/be-fair-*/entry.toml"):
        for run in tomllib.loads(entry.read_text())["runs"]:
            copies[Download(**run)] = DATA / "predictions" / "be-fair" / run["url"].rpartition("/")[2]
    for download, copy in copies.items():
        download.cached.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(copy, download.cached)
    for table in (DATA / "milk10k").glob("*.csv"):
        shutil.copyfile(table, downloads_folder() / table.name)


if __name__ == "__main__":
    fill_cache()
