"""What this machine does fastest."""

import os
import platform
import shutil
from collections.abc import Callable

import numpy as np
import torch
from accelerate import Accelerator, PartialState
from accelerate.utils import gather_object
from numpy.typing import NDArray

from ddicoco_bench.devices import uses_cpu
from ddicoco_bench.models.memory import keep_freed_memory


def processes() -> PartialState:
    """This process's place among those that `accelerate launch` started, if any."""
    return PartialState(cpu=uses_cpu())


def start_training() -> Accelerator:
    # The model sets its own precision, so that its head stays in fp32.
    accelerator = Accelerator(cpu=processes().device.type == "cpu", mixed_precision="no", dynamo_backend="no")
    if accelerator.device.type == "cpu":
        keep_freed_memory()
    return accelerator


def can_compile(device: torch.device) -> bool:
    """Compiling for a GPU needs Triton, which Windows and GPUs before Volta lack, and a C compiler."""
    from torch.utils._triton import has_triton

    has_compiler = any(map(shutil.which, (os.environ.get("CC", "cc"), "gcc", "clang")))
    return device.type == "cuda" and has_compiler and has_triton()


def can_share_batch_norm(accelerator: Accelerator) -> bool:
    """torch takes a batch's statistics over all processes only on CUDA."""
    return accelerator.num_processes > 1 and accelerator.device.type == "cuda"


def over_processes[Outcome](
    work: Callable[[NDArray[np.intp]], Outcome], rows: NDArray[np.intp]
) -> list[Outcome]:
    """Each process's outcome for its share of the rows. There is no padding, so each row is done once."""
    place = processes()
    return gather_object([work(np.array_split(rows, place.num_processes)[place.process_index])])


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{device.type} ({platform.machine()}, {torch.get_num_threads()} threads)"
