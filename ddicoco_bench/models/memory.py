"""Keeping a model's freed memory for its next batch, which on a CPU can halve its time.

glibc gives each large tensor back to the kernel when it is freed, so every batch would fault gigabytes back
in. Other C libraries are left alone.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

# The options of mallopt(3).
TRIM_THRESHOLD, MMAP_THRESHOLD, MMAP_MAX = -1, -3, -4
KEEPING = {MMAP_MAX: 0, TRIM_THRESHOLD: -1}
# Once an option is set, glibc no longer adjusts the thresholds. These are the highest that it would reach.
USUAL = {MMAP_MAX: 65_536, MMAP_THRESHOLD: 32 << 20, TRIM_THRESHOLD: 64 << 20}


def keep_freed_memory() -> None:
    _set_allocator(KEEPING)


@contextmanager
def freed_memory_kept() -> Iterator[None]:
    """For work in the user's own process, such as a notebook, which gets its memory back afterwards."""
    keep_freed_memory()
    try:
        yield
    finally:
        _set_allocator(USUAL)


def _set_allocator(options: dict[int, int]) -> None:
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    for option, value in options.items():
        libc.mallopt(option, value)
    libc.malloc_trim(0)
