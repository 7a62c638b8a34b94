"""A model's predictions on a benchmark. No image is scored by a model that was trained on it."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.ids import match_ids
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.models.pictures import Pictures
from ddicoco_bench.models.scorer import Scorer, checked_scores
from ddicoco_bench.predictions.runs import prediction_rows
from ddicoco_bench.progress import map_on_cores
from ddicoco_bench.stats.sample import Floats, Rows

SAME_LABELS = 0.9  # Two data sets that merely number their images alike agree far less often.


@dataclass(frozen=True)
class Task:
    """One model, and the benchmark's rows that it may score."""

    scorer: Scorer
    benchmark: Benchmark
    rows: Rows
    track: str
    run: int

    def predictions(self, scores: Floats) -> pd.DataFrame:
        return prediction_rows(self.benchmark.table.iloc[self.rows], scores, self.run, self.track)


def tasks_for(scorers: list[Scorer], benchmark: Benchmark, pictures: Pictures) -> list[Task]:
    tasks, digests = [], None
    for scorer in scorers:
        notes, fingerprint = scorer.notes, scorer.notes.get("benchmark_sha256")
        own = benchmark.split_as(fingerprint) if fingerprint else benchmark
        if fingerprint and fingerprint == own.fingerprint:
            rows = pictures.rows[own.table["fold"].to_numpy()[pictures.rows] == notes["held_out_fold"]]
            tasks += [Task(scorer, own, rows, "finetune", notes.get("run", 0))] if len(rows) else []
            continue
        if fingerprint:
            digests = pictures.digests() if digests is None else digests
            _refuse_seen_images(scorer, benchmark, digests)
        # On other images, each fold's model is a run of its own.
        is_one_of_folds = fingerprint and len(scorers) > 1
        tasks.append(
            Task(scorer, own, pictures.rows, "ood", len(tasks) if is_one_of_folds else notes.get("seed", 0))
        )
    if not tasks:
        raise InputError("The model was trained on all of these images. Give it its held-out fold.")
    return tasks


def predict_tasks(tasks: list[Task], pictures: Pictures, batch_size: int) -> pd.DataFrame:
    parts = [task.predictions(_scores(task, pictures, batch_size)) for task in tasks]
    return pd.concat(parts).sort_values(["seed", "image_id"], ignore_index=True)


def batches[Item](items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    if not (isinstance(size, int) and size > 0):
        raise InputError(f"The batch size is a whole number above 0, not {size!r}.")
    return map(list, batched(items, size, strict=False))


def _scores(task: Task, pictures: Pictures, batch_size: int) -> Floats:
    scorer = task.scorer
    score = scorer.load()

    def on(rows: Rows) -> Floats:
        images = map_on_cores(
            lambda row: scorer.shrink(pictures.read(row, scorer.least_side)), rows.tolist(), "Scoring"
        )
        return np.concatenate([[], *(checked_scores(score(b), len(b)) for b in batches(images, batch_size))])

    return _over_processes(on, task.rows)


def _over_processes(work: Callable[[Rows], Floats], rows: Rows) -> Floats:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        return work(rows)
    from ddicoco_bench.models.hardware import over_processes

    return np.concatenate(over_processes(work, rows))


def _refuse_seen_images(scorer: Scorer, benchmark: Benchmark, digests: set[str]) -> None:
    """Saving an image again changes its bytes, so ids with the same labels count too."""
    seen = len(digests.intersection(scorer.notes["seen"]))
    labels = scorer.notes.get("seen_labels", {})
    ids = pd.Series(list(labels), dtype=TEXT)
    rows = match_ids(ids, benchmark.table["image_id"])
    agree = benchmark.labels[rows[rows >= 0]] == np.array(list(labels.values()), bool)[rows >= 0]
    are_numbers = ids[rows >= 0].str.fullmatch(r"(?i)(img|image|photo)?[\W_]*\d+").all()
    if agree.size and (agree.mean() >= SAME_LABELS or not are_numbers):
        seen = max(seen, agree.size)
    if seen:
        raise InputError(
            f"{scorer.name} was fine-tuned on {count(seen, 'image')} of {benchmark.name}, under other folds "
            "or labels."
        )
