"""Print `intervene --json` for one checkpoint on MILK10k, scoring each picture once, without its flips.

    python benchmarks/milk10k_fading.py runs/fast/models/fold0/model.safetensors

`intervene` scores eleven versions of each image. With `fast`'s four flips, a fold would take over an hour on
two cores without bf16.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ddicoco_bench import intervene
from ddicoco_bench.models.checkpoints import load_checkpoint, save_checkpoint

if __name__ == "__main__":
    weights, notes = load_checkpoint(Path(sys.argv[1]))
    with TemporaryDirectory() as folder:
        unflipped = Path(folder, "fast-without-flips.safetensors")
        save_checkpoint(unflipped, weights, notes | {"test_flips": False})
        print(intervene(unflipped, benchmark="milk10k").to_json())
