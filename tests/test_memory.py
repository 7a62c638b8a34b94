"""A model keeps its freed memory between batches, and the caller's process gets it back."""

import json
import platform
import subprocess
import sys

import pytest

# In a process of its own, since training changes the allocator for good.
WATCHING = """
import json, resource, sys
from contextlib import suppress
from pathlib import Path
import ddicoco_bench

def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() >> 20

def mb_returned_by_freeing():
    block = b"x" * (200 << 20)
    holding = resident_mb()
    del block
    return holding - resident_mb()

def model(images):
    seen.update(during=mb_returned_by_freeing(), resident=resident_mb())
    raise KeyboardInterrupt

seen, (call, folder) = {}, sys.argv[1:]
masks = {"masks": f"{folder}/masks"} if call == "intervene" else {}
with suppress(KeyboardInterrupt):
    getattr(ddicoco_bench, call)(model, benchmark=folder, **masks)
print(json.dumps([seen["during"], seen["resident"] - resident_mb(), mb_returned_by_freeing()]))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc's allocator is set.")
@pytest.mark.parametrize("call", ["predict", "intervene"])
def test_freed_memory_is_kept_only_while_the_model_runs(call, demo_folder):
    printed = subprocess.check_output([sys.executable, "-c", WATCHING, call, demo_folder])
    freed_in_the_model, returned_at_the_end, freed_afterwards = json.loads(printed)
    assert freed_in_the_model < 50
    assert returned_at_the_end > 100
    assert freed_afterwards > 150
