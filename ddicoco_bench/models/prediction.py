"""A model's predictions on a benchmark. No image is scored by a model that was trained on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import match_ids
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.models.journal import AnswerJournal, forget
from ddicoco_bench.models.memory import freed_memory_kept
from ddicoco_bench.models.outputs import Answer
from ddicoco_bench.models.pictures import Pictures
from ddicoco_bench.models.scorer import ModelOptions, Scorer
from ddicoco_bench.predictions.model import prediction_rows
from ddicoco_bench.progress import map_on_cores, tell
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

    def journal(self, pictures: Pictures, options: ModelOptions, *purpose: object) -> AnswerJournal:
        scorer = self.scorer
        about = (scorer.name, scorer.version, options.preparation, pictures.stamps, *purpose)
        return AnswerJournal(scorer.load(), self.scores, about, options.resume)

    def scores(self, answers: list[Answer]) -> Floats:
        return self.scorer.classes.scores(answers, self.scorer.name, self.benchmark.diagnosis_labels)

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


@freed_memory_kept()
def predict_tasks(
    tasks: list[Task], pictures: Pictures, options: ModelOptions, *, shared: bool
) -> pd.DataFrame:
    """With `shared`, every process that `accelerate launch` started must call this, and does a part."""
    journals: list[Path] = []

    def answers_of(task: Task, rows: Rows) -> list[Answer]:
        journal = task.journal(pictures, options, rows.tolist())
        journals.append(journal.path)
        return _answers(task, rows, pictures, journal, options.batch_size)

    parts = []
    for task in tasks:
        work = partial(answers_of, task)
        parts.append(
            task.predictions(task.scores(_over_processes(work, task.rows) if shared else work(task.rows)))
        )
    forget(journals)
    table = pd.concat(parts).sort_values(["seed", "image_id"], ignore_index=True)
    if len(unanswered := table["image_id"][table["score"].isna()]):
        tell(f"The model gave no answer for {count(len(unanswered), 'image')}: {some(unanswered)}.")
    return table


def _over_processes(work: Callable[[Rows], list[Answer]], rows: Rows) -> list[Answer]:
    from ddicoco_bench.models.hardware import over_processes  # A callable needs no torch.

    return [answer for share in over_processes(work, rows) for answer in share]


def _answers(
    task: Task, rows: Rows, pictures: Pictures, journal: AnswerJournal, batch_size: int
) -> list[Answer]:
    scorer, ids = task.scorer, task.benchmark.table["image_id"].to_numpy()[rows]
    images = map_on_cores(
        lambda row: scorer.shrink(pictures.read(row, scorer.least_side)), rows.tolist(), "Scoring"
    )
    answers: list[Answer] = []
    for batch in batched(zip(ids, images, strict=True), batch_size, strict=False):
        answers += journal.answers(*zip(*batch, strict=True))
    return answers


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
