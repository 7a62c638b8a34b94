"""One epoch of training, and scoring images, on every process at once."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast, gather_object
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ddicoco_bench.errors import InputError
from ddicoco_bench.progress import progress
from ddicoco_bench.training.batches import augment, draw_changes, read_batches
from ddicoco_bench.training.hardware import processes
from ddicoco_bench.training.image_cache import ImageCache
from ddicoco_bench.training.model import Classifier
from ddicoco_bench.training.recipe import Recipe, Schedule

MOMENTUM = 0.9
MAX_GRADIENT_NORM = 1.0
WARMUP_SHARE = 0.05
CPU_PART_SIZE = 8


@dataclass(frozen=True)
class Images:
    """Some rows of a cache with their labels. Training is handed no other labels than these."""

    cache: ImageCache
    rows: NDArray[np.intp]
    labels: NDArray[np.int64]

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Images":
        return Images(self.cache, self.rows[chosen], self.labels[chosen])


def class_weights(labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """Inverse class frequency, scaled to average 1 over the images."""
    return len(labels) / (2 * np.bincount(labels, minlength=2))


class Trainer:
    """One model for all stages, each of which loads its weights into it, so that they share a compilation.

    `compiled` lists the schedules that are long enough to be worth one.
    """

    def __init__(
        self, accelerator: Accelerator, model: Classifier, recipe: Recipe, *, compiled: Collection[Schedule]
    ) -> None:
        if recipe.batch_size % accelerator.num_processes or recipe.batch_size < 2 * accelerator.num_processes:
            raise InputError(
                f"A batch of {recipe.batch_size} cannot be shared evenly by {accelerator.num_processes} "
                "processes with two images or more each. Set --batch-size."
            )
        self.accelerator, self.model, self.recipe = accelerator, model, recipe
        self._forward = accelerator.prepare_model(model)
        torch.backends.cudnn.benchmark |= bool(compiled)
        # CUDA graphs replay a step's thousands of small kernels in one launch.
        self._compiled = {
            schedule: torch.compile(self._forward, mode="reduce-overhead", dynamic=False)
            for schedule in compiled
        }

    def new_optimizer(self) -> torch.optim.SGD:
        return torch.optim.SGD(self.model.parameters(), momentum=MOMENTUM, fused=True)

    def train_epoch(
        self,
        optimizer: torch.optim.SGD,
        images: Images,
        schedule: Schedule,
        epoch: int,
        seed: list[int],
        title: str,
    ) -> float:
        """The epoch's mean loss. Its randomness depends only on `seed` and `epoch`, so a run can resume."""
        accelerator, device = self.accelerator, self.accelerator.device
        rng = np.random.default_rng([*seed, epoch])
        torch.manual_seed(int(rng.integers(2**32)) + accelerator.process_index)
        # The last batch is filled up from the first: every image is seen, and the shape never changes.
        shape = (steps := math.ceil(len(images.rows) / self.recipe.batch_size), self.recipe.batch_size)
        share = np.s_[:, accelerator.process_index :: accelerator.num_processes]
        order = np.resize(rng.permutation(len(images.rows)), shape)[share]
        changes = draw_changes(rng, shape, self.recipe.augmentation)[share].to(device)
        labels = torch.tensor(images.labels[order], device=device)
        weights = torch.tensor(class_weights(images.labels), dtype=torch.float32, device=device)
        parameters, total = list(self.model.parameters()), torch.zeros((), device=device)
        batches = read_batches(images.cache, list(images.rows[order]), device)
        self.model.train()
        if schedule.freeze_batch_norm:
            self.model.freeze_batch_norm()
        forward, parts = self._compiled.get(schedule, self._forward), self._parts(order.shape[1])
        for step, batch in enumerate(progress(batches, steps, title, hidden=not accelerator.is_main_process)):
            done = (epoch * steps + step + 0.5) / (schedule.epochs * steps)
            rate = min(done / WARMUP_SHARE, 1) * (1 + math.cos(math.pi * done)) / 2
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * rate
            torch.compiler.cudagraph_mark_step_begin()
            for part in parts:
                logits = forward(augment(batch[part], changes[step, part]))
                loss = functional.cross_entropy(logits, labels[step, part], weights, reduction="sum")
                accelerator.backward(loss / len(batch))
                total += loss.detach()
            accelerator.clip_grad_norm_(parameters, MAX_GRADIENT_NORM)
            optimizer.step()
            optimizer.zero_grad()
        # Each process has its own running statistics; the first one's are saved, so all must use them.
        broadcast(list(self.model.buffers()))
        return accelerator.reduce(total, "mean").item() / order.size

    def _parts(self, count: int) -> list[slice]:
        """A batch in parts whose gradients add up to its own, in a fraction of the memory.

        A GPU needs the whole batch to keep busy, and batch norm to take its statistics.
        """
        if self.accelerator.device.type != "cpu" or self.model.uses_batch_statistics:
            return [slice(count)]
        size = max(CPU_PART_SIZE, torch.get_num_threads())
        return [slice(start, start + size) for start in range(0, count, size)]

    def score(self, cache: ImageCache, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        return score_images(self.model.eval(), cache, rows, self.recipe.batch_size)


@torch.no_grad()
def score_images(
    forward: Callable[[Tensor], Tensor],
    cache: ImageCache,
    rows: NDArray[np.intp],
    batch_size: int,
    malignant: tuple[int, ...] = (1,),
) -> NDArray[np.float64]:
    """The chance of the malignant classes or, from a model with one output, that output.

    The processes split the rows without padding, so each is scored exactly once.
    """
    place = processes()
    share = np.array_split(rows, place.num_processes)[place.process_index]
    batches = [share[start : start + batch_size] for start in range(0, len(share), batch_size)]
    images = read_batches(cache, batches, place.device)
    hidden = not place.is_main_process
    outputs = [
        forward(batch).reshape(len(batch), -1)
        for batch in progress(images, len(batches), "Scoring", hidden=hidden)
    ]
    scores = np.empty(0)
    if outputs:
        # In double precision, so that confident scores do not all round to 1.
        logits = torch.cat(outputs).cpu().double()
        scores = (logits[:, 0] if logits.shape[1] == 1 else logits.softmax(1)[:, malignant].sum(1)).numpy()
    scores = np.concatenate(gather_object([scores]))
    if not np.isfinite(scores).all():
        raise InputError(
            "The model gives scores that are not finite. If it is training, lower --learning-rate."
        )
    return scores
