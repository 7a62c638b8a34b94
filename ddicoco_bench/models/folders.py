"""Where a training folder keeps its models and their scores."""

from itertools import count, takewhile
from pathlib import Path

import pandas as pd

from ddicoco_bench.benchmark.table import FOLDS
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.text import TEXT

RECORD_FILE, MODEL_FILE, SCORES_FILE = "run.json", "model.safetensors", "scores.csv"


def fold_folder(out: Path, fold: int, run: int) -> Path:
    return out / "models" / (f"fold{fold}-run{run}" if run else f"fold{fold}")


def finished_folds(out: Path, file: str) -> list[Path]:
    """That file of every fold of every run, but for later runs that are not as far along as the first."""
    paths = ([fold_folder(out, fold, run) / file for fold in range(FOLDS)] for run in count())
    runs = list(takewhile(bool, ([path for path in own if path.exists()] for own in paths)))
    return [path for own in runs if len(own) == len(runs[0]) for path in own]


def finished_scores(out: Path) -> list[Path]:
    return finished_folds(out, SCORES_FILE)


def join_scores(parts: list[Path], path: Path) -> None:
    rows = pd.concat(pd.read_csv(part, dtype=TEXT, na_filter=False) for part in parts)
    text = rows.to_csv(index=False, lineterminator="\n").encode()
    if not path.exists() or path.read_bytes() != text:
        write_file(path, text)
