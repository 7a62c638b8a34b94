"""What this machine does fastest."""

import ctypes
import platform

import torch
from accelerate import Accelerator, PartialState

from ddicoco_bench.devices import uses_cpu


def processes() -> PartialState:
    """This process's place among those that `accelerate launch` started, if any."""
    return PartialState(cpu=uses_cpu())


def start_training() -> Accelerator:
    # The model sets its own precision, so that its head stays in fp32.
    accelerator = Accelerator(cpu=processes().device.type == "cpu", mixed_precision="no", dynamo_backend="no")
    if accelerator.device.type == "cpu" and platform.libc_ver()[0] == "glibc":
        # glibc returns each large tensor to the kernel when it is freed, so every step would fault
        # gigabytes back in. Setting M_MMAP_MAX and M_TRIM_THRESHOLD keeps them for the next step.
        libc = ctypes.CDLL(None)
        libc.mallopt(-4, 0)
        libc.mallopt(-1, -1)
    return accelerator


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{device.type} ({platform.machine()}, {torch.get_num_threads()} threads)"
