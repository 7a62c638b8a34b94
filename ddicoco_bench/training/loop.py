"""One epoch of training, and scoring images, on every process at once."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast
from numpy.typing import NDArray
from timm.layers import convert_sync_batchnorm
from torch import Tensor
from torch.nn import functional

from ddicoco_bench.errors import InputError
from ddicoco_bench.models.classifier import Classifier, chances_of
from ddicoco_bench.models.hardware import can_share_batch_norm, over_processes, processes
from ddicoco_bench.progress import progress
from ddicoco_bench.training.batches import augment, draw_changes, read_batches
from ddicoco_bench.training.fading import draw_shares, fade
from ddicoco_bench.training.image_cache import ImageCache
from ddicoco_bench.training.recipe import Recipe, Schedule
from ddicoco_bench.training.weights import loss_weights

MOMENTUM = 0.9
MAX_GRADIENT_NORM = 1.0
WARMUP_SHARE = 0.05
ADAMW_DECAY = 0.05
HEAD_BOOST = 10  # Under AdamW, the new head would otherwise take most of a short run to leave zero.
CPU_PART_SIZE = 8


@dataclass(frozen=True)
class Images:
    """Some rows of a cache with their labels. Training is handed no other labels than these."""

    cache: ImageCache
    rows: NDArray[np.intp]
    labels: NDArray[np.int64]
    fades: ImageCache | None = None  # In the cache's rows, if lesions are to be faded.
    groups: NDArray[np.intp] | None = None  # For each of the cache's rows, if classes are balanced by group.

    def __getitem__(self, chosen: NDArray[np.bool_]) -> Images:
        return replace(self, rows=self.rows[chosen], labels=self.labels[chosen])

    @property
    def own_groups(self) -> NDArray[np.intp] | None:
        return None if self.groups is None else self.groups[self.rows]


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
        model.freeze_first(recipe.frozen_share)
        if accelerator.num_processes > 1:
            model.freeze_unused(recipe.image_size)
        if can_share_batch_norm(accelerator):
            model.backbone = convert_sync_batchnorm(model.backbone)
        self._forward = accelerator.prepare_model(model)
        torch.backends.cudnn.benchmark |= bool(compiled)
        # CUDA graphs replay a step's thousands of small kernels in one launch.
        self._compiled = {
            schedule: torch.compile(self._forward, mode="reduce-overhead", dynamic=False)
            for schedule in compiled
        }

    def new_optimizer(self) -> torch.optim.Optimizer:
        backbone = [parameter for parameter in self.model.backbone.parameters() if parameter.requires_grad]
        head = list(self.model.head.parameters())
        if self.recipe.optimizer == "sgd":
            return torch.optim.SGD([{"params": backbone + head, "boost": 1}], momentum=MOMENTUM, fused=True)
        groups = [{"params": backbone, "boost": 1}, {"params": head, "boost": HEAD_BOOST}]
        return torch.optim.AdamW(groups, weight_decay=ADAMW_DECAY, fused=True)

    def train_epoch(
        self,
        optimizer: torch.optim.Optimizer,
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
        weights = torch.tensor(
            loss_weights(images.labels, images.own_groups)[order], dtype=torch.float32, device=device
        )
        parameters, total = list(self.model.parameters()), torch.zeros((), device=device)
        batches: Iterator[Tensor] = read_batches(images.cache, list(images.rows[order]), device)
        if images.fades:
            shares = torch.tensor(draw_shares(rng, shape, self.recipe.fade)[share], dtype=torch.float32)
            fades = read_batches(images.fades, list(images.rows[order]), device)
            batches = map(fade, batches, fades, shares.to(device), strict=True)
        self.model.train()
        if schedule.freeze_batch_norm:
            self.model.freeze_batch_norm()
        forward, parts = self._compiled.get(schedule, self._forward), self._parts(order.shape[1])
        for step, batch in enumerate(progress(batches, steps, title, hidden=not accelerator.is_main_process)):
            done = (epoch * steps + step + 0.5) / (schedule.epochs * steps)
            rate = min(done / WARMUP_SHARE, 1) * (1 + math.cos(math.pi * done)) / 2
            for group in optimizer.param_groups:
                group["lr"] = schedule.learning_rate * rate * group["boost"]
            if schedule in self._compiled:  # The first call imports the compiler, which takes seconds.
                torch.compiler.cudagraph_mark_step_begin()
            for part in parts:
                logits = forward(augment(batch[part], changes[step, part]), is_test=False)
                loss = (
                    functional.cross_entropy(logits, labels[step, part], reduction="none")
                    @ weights[step, part]
                )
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

    def score(self, cache: ImageCache, rows: NDArray[np.intp], is_test: bool = True) -> NDArray[np.float64]:
        forward = partial(self.model.eval(), is_test=is_test)
        return chances_of(run_on_images(forward, cache, rows, self.recipe.batch_size))


@torch.no_grad()
def run_on_images(
    forward: Callable[[Tensor], Tensor], cache: ImageCache, rows: NDArray[np.intp], batch_size: int
) -> Tensor:
    """The outputs for all the rows, on every process."""
    place = processes()
    if place.device.type == "cpu":
        batch_size = min(batch_size, max(CPU_PART_SIZE, torch.get_num_threads()))

    def outputs(share: NDArray[np.intp]) -> Tensor | None:
        starts = range(0, len(share), batch_size)
        batches = [share[start : start + batch_size] for start in starts]
        images = progress(
            read_batches(cache, batches, place.device),
            len(batches),
            "Scoring",
            hidden=not place.is_main_process,
        )
        # One block for all. Small ones kept between the batches' large ones would fragment the heap.
        block = None
        for start, batch in zip(starts, images, strict=True):
            own = forward(batch).cpu()
            block = own.new_empty(len(share), own.shape[1]) if block is None else block
            block[start : start + len(own)] = own
        return block

    blocks = [block for block in over_processes(outputs, rows) if block is not None]
    return torch.cat(blocks) if blocks else torch.empty(0, 2)
