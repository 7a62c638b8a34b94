"""Training one model, with a checkpoint after each epoch to resume from."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ddicoco_bench.benchmark.folds import assign_folds
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.writing import write_csv
from ddicoco_bench.models.checkpoints import load_checkpoint, save_checkpoint
from ddicoco_bench.models.folders import MODEL_FILE
from ddicoco_bench.progress import tell
from ddicoco_bench.stats.auc import plain_auc
from ddicoco_bench.training.loop import Images, Trainer
from ddicoco_bench.training.recipe import Schedule

RESUME_FILE = "resume.safetensors"
VALIDATION_PARTS = 10
# The prefix in a resume file of each part of an optimiser's state.
_STATE = {"momentum_buffer": "momentum/", "exp_avg": "mean/", "exp_avg_sq": "square/", "step": "step/"}
Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Stage:
    folder: Path
    images: Images
    patients: pd.Series
    schedule: Schedule
    seed: list[int]
    notes: dict[str, Any]  # Saved with the model.
    start: Stage | None = None  # The stage whose weights this one starts from.

    @property
    def model_file(self) -> Path:
        return self.folder / MODEL_FILE

    def tidy(self) -> None:
        (self.folder / RESUME_FILE).unlink(missing_ok=True)
        for killed_write in self.folder.glob(".partial-*"):
            shutil.rmtree(killed_write)


def hold_out(images: Images, patients: pd.Series, subject: str) -> tuple[Images, Images]:
    """Training and validation images, with no patient or lesion in both."""
    held = assign_folds(patients, images.labels, VALIDATION_PARTS) == VALIDATION_PARTS - 1
    if len(np.unique(images.labels[~held])) < 2:
        raise InputError(f"{subject} needs both malignant and benign images to train on.")
    return images[~held], images[held]


def train_stage(trainer: Trainer, stage: Stage, initial: Weights) -> None:
    """Leave the trainer's model as it is at the end of the schedule.

    Validation only monitors: on a few dozen images, the epoch with the best AUC is mostly luck.
    """
    model, optimizer, accelerator = trainer.model, trainer.new_optimizer(), trainer.accelerator
    train, held = hold_out(stage.images, stage.patients, stage.folder.name)
    model.load_state_dict(initial)
    model.zero_head()
    resume = stage.folder / RESUME_FILE
    log = _resume(resume, trainer, optimizer) if resume.exists() else []
    accelerator.wait_for_everyone()
    for epoch in range(len(log), stage.schedule.epochs):
        start, title = time.perf_counter(), f"{stage.folder.name}, epoch {epoch + 1}/{stage.schedule.epochs}"
        loss = trainer.train_epoch(optimizer, train, stage.schedule, epoch, stage.seed, title)
        auc = plain_auc(held.labels == 1, trainer.score(held.cache, held.rows, is_test=False))
        seconds = round(time.perf_counter() - start, 1)
        log.append({"epoch": epoch + 1, "loss": loss, "validation_auc": auc, "seconds": seconds})
        if accelerator.is_main_process:
            state = {
                _STATE[key] + name: tensor
                for name, parameter in model.named_parameters()
                for key, tensor in optimizer.state.get(parameter, {}).items()
            }
            write_csv(stage.folder / "log.csv", pd.DataFrame(log))
            save_checkpoint(resume, model.state_dict() | state, {"log": log})
            tell(f"{title}: loss {loss:.4f}, validation AUC {auc:.3f}, {seconds:.0f} s")


def _resume(path: Path, trainer: Trainer, optimizer: torch.optim.Optimizer) -> list[dict[str, float]]:
    tensors, notes = load_checkpoint(path)
    for name, parameter in trainer.model.named_parameters():
        for key, prefix in _STATE.items():
            if (saved := tensors.pop(prefix + name, None)) is not None:
                # The fused optimisers need the parameter's own device and memory layout.
                place = (
                    saved.new_empty((), device=parameter.device)
                    if key == "step"
                    else torch.empty_like(parameter)
                )
                optimizer.state[parameter][key] = place.copy_(saved)
    trainer.model.load_state_dict(tensors)
    if trainer.accelerator.is_main_process:
        tell(f"{path.parent.name}: resuming after epoch {len(notes['log'])}")
    return notes["log"]
