"""Where models run, and at which precision. Importing this imports torch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ddicoco_bench.errors import InputError

PRECISIONS = ("auto", "bf16", "fp32")


def uses_cpu() -> bool:
    """`DDICOCO_DEVICE=cpu` keeps every model off the GPU."""
    if (asked := os.environ.get("DDICOCO_DEVICE", "auto").lower()) not in ("auto", "cpu"):
        raise InputError(f"DDICOCO_DEVICE is auto or cpu, not {asked!r}.")
    return asked == "cpu" or not torch.accelerator.is_available()


def best_device() -> torch.device:
    """Each process that `accelerate launch` started takes its own GPU, and waits for no other process."""
    if uses_cpu() or not (accelerator := torch.accelerator.current_accelerator()):
        return torch.device("cpu")
    return torch.device(
        accelerator.type, int(os.environ.get("LOCAL_RANK", "0")) % torch.accelerator.device_count()
    )


def uses_bf16(device: torch.device, precision: str) -> bool:
    """`auto` asks for native support: emulated bf16 is about ten times slower than fp32."""
    if precision not in PRECISIONS:
        raise InputError(f"The precision is one of {', '.join(PRECISIONS)}, not {precision!r}.")
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def one_thread_each() -> Iterator[None]:
    """For work that runs one image on each core, which keeps them busier than sharing each sum among them."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
