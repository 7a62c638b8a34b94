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
import torch
from filelock import FileLock, Timeout

from ddicoco_bench.benchmark.grouping import grouping_named
from ddicoco_bench.benchmark.images import require_images
from ddicoco_bench.benchmark.table import FOLDS, Benchmark, table_checksum
from ddicoco_bench.devices import uses_bf16
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.cache import sha256_of
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.models import hardware
from ddicoco_bench.models.checkpoints import load_checkpoint, save_checkpoint
from ddicoco_bench.models.classifier import Classifier
from ddicoco_bench.models.folders import SCORES_FILE, finished_scores, fold_folder, join_scores
from ddicoco_bench.predictions.model import prediction_rows
from ddicoco_bench.training.data import cache_isic, require_readable
from ddicoco_bench.training.fading import cache_fades
from ddicoco_bench.training.image_cache import cache_images
from ddicoco_bench.training.loop import Images, Trainer
from ddicoco_bench.training.probe import Probe
from ddicoco_bench.training.recipe import Recipe, Schedule
from ddicoco_bench.training.record import (
    BenchmarkRecord,
    Environment,
    RunSettings,
    as_recorded,
    check_settings,
    recorded_settings,
    write_run,
)
from ddicoco_bench.training.stage import Stage, Weights, train_stage

ISIC_MODELS = 5
# Compiling takes a minute or two, which fewer steps than this would not win back.
COMPILE_FROM_STEPS = 5_000


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    recipe: Recipe
    isic: Path | None  # None starts from ImageNet.
    probe: bool = False
    seeds: int | None = None
    first_seed: int = 0
    isic_subset: bool = False
    masks: Path | None = None
    weights: Path | None = None
    random_weights: bool = False
    precision: str = "auto"

    @property
    def applied_recipe(self) -> Recipe:
        """Random weights hold no statistics, and no layers, that are worth keeping."""
        if not self.random_weights:
            return self.recipe
        finetune = self.recipe.finetune.model_copy(update={} if self.isic else {"freeze_batch_norm": False})
        return self.recipe.model_copy(update={"finetune": finetune, "frozen_share": 0})


class Experiment:
    def __init__(self, request: Request, benchmark: Benchmark, images: Path | None, out: Path) -> None:
        recorded = recorded_settings(out)
        self.request, self.benchmark, self.out = request, as_recorded(benchmark, recorded), out
        self.recipe = request.applied_recipe
        self.accelerator = hardware.start_training()
        self.bf16 = uses_bf16(self.accelerator.device, request.precision)
        self.folds = sorted(self.benchmark.table["fold"].unique().tolist())

        usual_seeds = (1 if request.probe else ISIC_MODELS) if request.isic else None
        source = (
            "random" if request.random_weights else sha256_of(request.weights) if request.weights else "hub"
        )
        settings = RunSettings(
            recipe=self.recipe,
            probe=request.probe,
            init="isic" if request.isic else "imagenet",
            weights=source,
            seeds=request.seeds or (recorded.seeds if recorded else usual_seeds),
            first_seed=request.first_seed,
            precision=request.precision,
            benchmark=BenchmarkRecord.of(self.benchmark),
        )
        check_settings(out, settings)  # Before the wait for the images.
        self.settings = settings.model_copy(update=self._read_data(images))

    def _read_data(self, images: Path | None) -> dict[str, Any]:
        """Cache all that training reads, and return the settings that record it."""
        request, size, table = self.request, self.recipe.image_size, self.benchmark.table
        if request.masks and not self.recipe.fade:
            raise InputError("--masks would have no effect: they are for --fade.")
        factor = self.recipe.balance_by
        self.groups = None if factor is None else grouping_named(self.benchmark, factor).codes
        files = require_images(self.benchmark, images)
        self.fades, fades_source = None, None
        if self.recipe.fade and not request.probe:
            self.cache, self.fades, fades_source = cache_fades(
                table["image_id"].tolist(), files, size, request.masks
            )
        else:
            self.cache = cache_images(files, size)
        require_readable(self.cache)
        self.isic = request.isic and cache_isic(
            request.isic, size, subset=request.isic_subset, test_images=self.cache
        )
        return {
            "benchmark": BenchmarkRecord.of(self.benchmark, self.cache.checksum),
            "isic": self.isic and self.isic.record,
            "fades_sha256": fades_source,
            "groups_sha256": factor and table_checksum(table[[]].assign(group=self.groups)),
        }

    def run(
        self, tracks: list[str], fold: int | None = None, *, runs: int = 1, compiled: bool | None = None
    ) -> dict[str, list[Path]]:
        """Do what is not yet done. Returns each track's predictions: with `fold`, only that fold's."""
        if fold is not None and fold not in self.folds:
            raise InputError(f"{self.benchmark.name} has no fold {fold}.")
        folds = [] if "finetune" not in tracks else self.folds if fold is None else [fold]
        # Building the stages finds a fold with nothing to learn from before any time is spent.
        ood = [self._isic_stage(model) for model in range(self.settings.seeds or 0) if "ood" in tracks]
        tuned = [self._fold_stage(each, run) for run in range(runs) for each in folds]
        needed = [*ood, *tuned, *(stage.start for stage in tuned if stage.start)]
        todo = {stage.folder: stage for stage in needed if not stage.model_file.exists()}.values()
        self.compiled = self._schedules_to_compile(todo, compiled)
        if todo:
            _ = self._learner  # Any refusal comes before the folder is claimed.
        files = {}
        with self._claim():
            if ood:
                files["ood"] = [self._join("ood", list(map(self._scores, ood)))]
            for stage in tuned:
                own = self._scores(stage)
                joined = self._join("finetune", finished_scores(self.out))
                files["finetune"] = [joined] if fold is None else [*files.get("finetune", ()), own]
        return files

    def _schedules_to_compile(self, stages: Iterable[Stage], asked: bool | None) -> list[Schedule]:
        """Each is judged alone: freezing batch norm changes the graph, which is then compiled again."""
        steps: Counter[Schedule] = Counter()
        for stage in () if self.request.probe else stages:
            batches = math.ceil(len(stage.images.rows) / self.recipe.batch_size)
            steps[stage.schedule] += stage.schedule.epochs * batches
        if asked is not None:
            return list(steps) if asked else []
        is_possible = hardware.can_compile(self.accelerator.device)
        return [schedule for schedule in steps if is_possible and steps[schedule] >= COMPILE_FROM_STEPS]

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
            check_settings(self.out, self.settings)
            self.accelerator.wait_for_everyone()
            if self.accelerator.is_main_process:
                write_run(self.out, self.settings, self._environment())
                write_file(
                    self.out / "models" / ".gitignore",
                    "# The images' terms bind these weights. DDI's forbid publishing them.\n*\n",
                )
            self.accelerator.wait_for_everyone()
            yield
        finally:
            lock.release()

    def _environment(self) -> Environment:
        packages = ("ddicoco-bench", "torch", "timm", "accelerate", "numpy", "pillow")
        is_shared = self.accelerator.num_processes == 1 or hardware.can_share_batch_norm(self.accelerator)
        return Environment(
            versions={"python": platform.python_version(), **{name: version(name) for name in packages}},
            device=hardware.device_name(self.accelerator.device),
            processes=self.accelerator.num_processes,
            precision="bf16" if self.bf16 else "fp32",
            compiled=bool(self.compiled),
            batch_norm="whole batch" if is_shared else "each process",
        )

    def _isic_stage(self, model: int) -> Stage:
        assert self.isic
        seed = self.settings.first_seed + model
        folder = self.out / "models" / f"isic{seed}"
        return Stage(
            folder, self.isic.images, self.isic.lesions, self.recipe.isic, [seed, 0], self._notes(seed, seed)
        )

    def _fold_stage(self, fold: int, run: int) -> Stage:
        table = self.benchmark.table[self.benchmark.table["fold"] != fold]
        if table["label"].nunique() < 2:
            raise InputError(
                f"Without fold {fold}, {self.benchmark.name} lacks malignant or benign images to train on."
            )
        images = Images(
            self.cache, table.index.to_numpy(), table["label"].to_numpy(), self.fades, self.groups
        )
        # The folds of one run, and one fold's runs, start from different ISIC models.
        seed, models = self.settings.first_seed + run, self.settings.seeds or FOLDS
        model = (fold + run) % models
        own_seed = fold % models + FOLDS * seed
        notes = self._notes(own_seed, seed) | {
            "held_out_fold": fold,
            "benchmark_sha256": self.benchmark.fingerprint,
            "seen": [self.cache.digests[row] for row in images.rows],
            "seen_labels": dict(zip(table["image_id"], table["label"].tolist(), strict=True)),
        }
        return Stage(
            fold_folder(self.out, fold, run),
            images,
            table["cluster"].astype(TEXT),
            self.recipe.finetune,
            [own_seed, 1 + fold],
            notes,
            start=self._isic_stage(model) if self.isic and not self.request.probe else None,
        )

    def _notes(self, seed: int, run: int) -> dict[str, Any]:
        return self.recipe.model_dump(include={"timm_name", "image_size", "test_flips"}) | {
            "seed": seed,
            "run": run,
        }

    def _classifier(self, *, pretrained: bool) -> Classifier:
        recipe = self.recipe
        return Classifier(
            recipe.timm_name,
            recipe.image_size,
            bf16=self.bf16,
            test_flips=recipe.test_flips,
            pretrained=pretrained,
            weights_file=self.request.weights if pretrained else None,
        )

    @cached_property
    def _learner(self) -> Trainer | Probe:
        torch.manual_seed(self.settings.first_seed)
        model = self._classifier(pretrained=not self.request.random_weights)
        if self.request.probe:
            return Probe(model.to(self.accelerator.device), self.recipe.batch_size)
        self._imagenet = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        return Trainer(self.accelerator, model, self.recipe, compiled=self.compiled)

    def _trained(self, stage: Stage) -> Weights:
        """The stage's weights, after training it and whatever it starts from, if that is not yet done."""
        if stage.model_file.exists():
            return load_checkpoint(stage.model_file)[0]
        if isinstance(learner := self._learner, Probe):
            learner.fit(stage)
        else:
            train_stage(learner, stage, self._trained(stage.start) if stage.start else self._initial(stage))
        if self.accelerator.is_main_process:
            save_checkpoint(stage.model_file, learner.model.state_dict(), stage.notes)
            stage.tidy()
        self.accelerator.wait_for_everyone()
        return load_checkpoint(stage.model_file)[0]

    def _initial(self, stage: Stage) -> Weights:
        if not self.request.random_weights:
            return self._imagenet
        torch.manual_seed(stage.notes["seed"])
        return self._classifier(pretrained=False).state_dict()

    def _scores(self, stage: Stage) -> Path:
        if not (path := stage.folder / SCORES_FILE).exists():
            self._learner.model.load_state_dict(self._trained(stage))
            table, fold = self.benchmark.table, stage.notes.get("held_out_fold")
            table = table if fold is None else table[table["fold"] == fold]
            scores = self._learner.score(self.cache, np.asarray(table.index))
            if self.accelerator.is_main_process:
                track = "ood" if fold is None else "finetune"
                write_csv(path, prediction_rows(table, scores, stage.notes["run"], track))
            self.accelerator.wait_for_everyone()
        return path

    def _join(self, track: str, parts: list[Path]) -> Path:
        path = self.out / track / "predictions.csv"
        if self.accelerator.is_main_process:
            join_scores(parts, path)
        return path
