"""The paper's chain: ImageNet weights, ISIC 2019, all of the benchmark, then fine-tuning on each fold."""

import math
import platform
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from filelock import FileLock, Timeout

from ddicoco_bench.benchmark.images import require_images
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.devices import uses_bf16
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.cache import sha256_of
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.predictions.runs import prediction_rows
from ddicoco_bench.training import hardware
from ddicoco_bench.training.checkpoints import load_checkpoint
from ddicoco_bench.training.data import cache_all, cache_isic
from ddicoco_bench.training.loop import Images, Trainer
from ddicoco_bench.training.model import Classifier, pretrained_weights
from ddicoco_bench.training.recipe import Recipe, Schedule
from ddicoco_bench.training.record import as_recorded, benchmark_record, check_settings, write_run
from ddicoco_bench.training.stage import Stage, Weights, hold_out, train_stage

SCORES_FILE = "scores.csv"
# Compiling takes a minute or two, which fewer steps than this would not win back.
COMPILE_FROM_STEPS = 5_000


@dataclass(frozen=True)
class Settings:
    """Everything but the data that decides a run's predictions."""

    recipe: Recipe
    seeds: int
    isic: Path | None  # None starts fine-tuning from ImageNet.
    isic_subset: bool = False
    weights: Path | None = None
    random_weights: bool = False
    precision: str = "auto"

    @property
    def applied_recipe(self) -> Recipe:
        """Fine-tuning straight from random weights has no statistics to keep."""
        if self.isic or not self.random_weights:
            return self.recipe
        finetune = self.recipe.finetune.model_copy(update={"freeze_batch_norm": False})
        return self.recipe.model_copy(update={"finetune": finetune})


class Experiment:
    def __init__(self, settings: Settings, benchmark: Benchmark, images: Path | None, out: Path) -> None:
        benchmark = as_recorded(benchmark, out)
        self.settings, self.benchmark, self.out = settings, benchmark, out
        self.recipe = settings.applied_recipe
        self.accelerator = hardware.start_training()
        self.bf16 = uses_bf16(self.accelerator.device, settings.precision)
        self.record: dict[str, Any] = {
            "recipe": self.recipe.model_dump(),
            "init": "isic" if settings.isic else "imagenet",
            "weights": "random"
            if settings.random_weights
            else sha256_of(settings.weights)
            if settings.weights
            else "hub",
            "seeds": settings.seeds,
            "precision": settings.precision,
            "benchmark": benchmark_record(benchmark),
        }
        check_settings(out, self.record)
        self.cache = cache_all(require_images(benchmark, images), self.recipe.image_size)
        self.record["benchmark"]["images_sha256"] = self.cache.checksum
        self.isic = None
        if settings.isic:
            size = self.recipe.image_size
            self.isic = cache_isic(settings.isic, size, subset=settings.isic_subset, test_images=self.cache)
            self.record["isic"] = self.isic.record
        self.folds = sorted(benchmark.table["fold"].unique().tolist())

    def run(
        self, tracks: list[str], fold: int | None = None, *, compiled: bool | None = None
    ) -> dict[str, Path]:
        """Do what is not yet done. Returns each track's predictions: with `fold`, only that fold's."""
        if fold is not None and fold not in self.folds:
            raise InputError(f"{self.benchmark.name} has no fold {fold}.")
        seeds = range(self.settings.seeds) if "ood" in tracks else []
        folds = [] if "finetune" not in tracks else self.folds if fold is None else [fold]
        # Building the stages finds a fold with nothing to learn from before any time is spent.
        stages = [*map(self._isic_stage, seeds), *map(self._fold_stage, folds)]
        if self.isic:
            stages += [self._isic_stage(fold % self.settings.seeds) for fold in folds]
        todo = {stage.folder: stage for stage in stages if not stage.model_file.exists()}.values()
        self.compiled = self._schedules_to_compile(todo, compiled)
        if todo:
            _ = self._trainer, self._imagenet  # Any refusal comes before the folder is claimed.
        with self._claim():
            ood = [self._scores(self._isic_stage(seed), seed, None) for seed in seeds]
            files = {"ood": self._gather("ood", ood)} if ood else {}
            for each in folds:
                own = self._scores(self._fold_stage(each), 0, each)
                joined = self._gather("finetune", sorted(self.out.glob(f"models/fold*/{SCORES_FILE}")))
                files["finetune"] = joined if fold is None else own
        return files

    def _schedules_to_compile(self, stages: Iterable[Stage], asked: bool | None) -> list[Schedule]:
        """Each is judged alone: freezing batch norm changes the graph, which is then compiled again."""
        steps: Counter[Schedule] = Counter()
        for stage in stages:
            batches = math.ceil(len(stage.train.rows) / self.recipe.batch_size)
            steps[stage.schedule] += stage.schedule.epochs * batches
        if asked is not None:
            return list(steps) if asked else []
        is_gpu = self.accelerator.device.type == "cuda"
        return [schedule for schedule in steps if is_gpu and steps[schedule] >= COMPILE_FROM_STEPS]

    @contextmanager
    def _claim(self) -> Iterator[None]:
        lock = FileLock(self.out / ".lock", timeout=0)
        if self.accelerator.is_main_process:
            self.out.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout as error:
                raise InputError(f"Another command is training in {self.out}.") from error
        try:
            check_settings(self.out, self.record)
            self.accelerator.wait_for_everyone()
            if self.accelerator.is_main_process:
                write_run(self.out, self.record, self._environment())
                write_file(
                    self.out / "models" / ".gitignore",
                    "# DDI's terms forbid publishing weights tuned on it.\n*\n",
                )
            self.accelerator.wait_for_everyone()
            yield
        finally:
            lock.release()

    def _environment(self) -> dict[str, Any]:
        packages = ("ddicoco-bench", "torch", "timm", "accelerate", "numpy", "pillow")
        return {
            "versions": {"python": platform.python_version(), **{name: version(name) for name in packages}},
            "device": hardware.device_name(self.accelerator.device),
            "processes": self.accelerator.num_processes,
            "precision": "bf16" if self.bf16 else "fp32",
            "compiled": bool(self.compiled),
        }

    def _isic_stage(self, seed: int) -> Stage:
        assert self.isic is not None
        split = hold_out(self.isic.images, self.isic.lesions, "ISIC 2019")
        return Stage(
            self.out / "models" / f"isic{seed}", *split, self.recipe.isic, [seed, 0], self._notes(seed)
        )

    def _fold_stage(self, fold: int) -> Stage:
        table = self.benchmark.table[self.benchmark.table["fold"] != fold]
        images = Images(self.cache, table.index.to_numpy(), table["label"].to_numpy())
        split = hold_out(images, table["cluster"].astype(TEXT), f"Without fold {fold}, {self.benchmark.name}")
        seed = fold % self.settings.seeds
        notes = self._notes(seed) | {
            "held_out_fold": fold,
            "benchmark_sha256": self.benchmark.fingerprint,
            "seen": [self.cache.digests[row] for row in images.rows],
        }
        return Stage(
            self.out / "models" / f"fold{fold}", *split, self.recipe.finetune, [seed, 1 + fold], notes
        )

    def _notes(self, seed: int) -> dict[str, Any]:
        return {"timm_name": self.recipe.timm_name, "image_size": self.recipe.image_size, "seed": seed}

    @cached_property
    def _trainer(self) -> Trainer:
        model = Classifier(self.recipe.timm_name, self.recipe.image_size, bf16=self.bf16)
        return Trainer(self.accelerator, model, self.recipe, compiled=self.compiled)

    @cached_property
    def _imagenet(self) -> Weights | None:
        if self.settings.random_weights:
            return None
        return pretrained_weights(self.recipe.timm_name, self.recipe.image_size, self.settings.weights)

    def _trained(self, stage: Stage) -> Weights:
        """The stage's weights, after training it and whatever it starts from, if that is not yet done."""
        if not stage.model_file.exists():
            seed = stage.notes["seed"]
            if self.isic and "held_out_fold" in stage.notes:
                initial = self._trained(self._isic_stage(seed))
            else:
                torch.manual_seed(seed)
                initial = (
                    self._imagenet or Classifier(self.recipe.timm_name, self.recipe.image_size).state_dict()
                )
            train_stage(self._trainer, stage, initial)
        return load_checkpoint(stage.model_file)[0]

    def _scores(self, stage: Stage, run: int, fold: int | None) -> Path:
        if not (path := stage.folder / SCORES_FILE).exists():
            self._trainer.model.load_state_dict(self._trained(stage))
            table = self.benchmark.table
            table = table if fold is None else table[table["fold"] == fold]
            scores = self._trainer.score(self.cache, np.asarray(table.index))
            if self.accelerator.is_main_process:
                write_csv(path, prediction_rows(table, scores, run, "ood" if fold is None else "finetune"))
            self.accelerator.wait_for_everyone()
        return path

    def _gather(self, track: str, parts: list[Path]) -> Path:
        path = self.out / track / "predictions.csv"
        if self.accelerator.is_main_process:
            rows = pd.concat(pd.read_csv(part, dtype=TEXT, na_filter=False) for part in parts)
            text = rows.to_csv(index=False, lineterminator="\n").encode()
            if not path.exists() or path.read_bytes() != text:
                write_file(path, text)
        return path
