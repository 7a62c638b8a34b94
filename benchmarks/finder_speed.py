"""Seconds and memory to find a folder's lesions, as a command and as a Python call, with and without bf16.

    python benchmarks/finder_speed.py IMAGES [OTHER_CHECKOUT]

Another release's checkout is timed in turn with this one.
"""

import os
import sys
import tempfile
from pathlib import Path

from measuring import run_process

WITHOUT_BF16 = "import torch; torch.cpu._is_avx512_bf16_supported = lambda: False; "
COMMAND = "from ddicoco_bench.cli import main; main(['contrast', sys.argv[1]])"
CALL = "import ddicoco_bench; ddicoco_bench.measure_contrast(sys.argv[1])"
WAYS = {"command": COMMAND, "Python": CALL, "command without bf16": WITHOUT_BF16 + COMMAND}

if __name__ == "__main__":
    images, *others = (Path(argument).resolve() for argument in sys.argv[1:])
    for way, code in WAYS.items():
        for checkout in (Path(__file__).parents[1], *others):
            with tempfile.TemporaryDirectory() as cache:
                seconds, megabytes = run_process(
                    [sys.executable, "-c", f"import sys; {code}", images],
                    cwd=checkout,
                    env=os.environ | {"DDICOCO_CACHE": cache},
                )
            print(f"{way}, {checkout.name}: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
