"""Images a second when lesions are found, beside the encoder's own forward passes on those images.

python benchmarks/finder_speed.py IMAGES
"""

import os
import sys
import tempfile
import time

import torch
from measuring import COMMAND, run_process

from ddicoco_bench import measure_contrast
from ddicoco_bench.labelling.finding import SIDE
from ddicoco_bench.labelling.network import Network

BATCH, BATCHES = 8, 12

if __name__ == "__main__":
    network = Network()
    batch = torch.rand(BATCH, 3, SIDE, SIDE).to(network.device, network.dtype)
    with torch.no_grad():
        network.encoder(batch)
        start = time.perf_counter()
        for _ in range(BATCHES):
            network.encoder(batch).cpu()
    alone = BATCH * BATCHES / (time.perf_counter() - start)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["DDICOCO_CACHE"] = cache
        start = time.perf_counter()
        images = len(measure_contrast(sys.argv[1]))
        ours = images / (time.perf_counter() - start)
        resumed, _ = run_process([*COMMAND, "contrast", sys.argv[1]])
    print(
        f"{network.dtype}: the encoder alone {alone:.1f} a second; ours {ours:.1f}; {alone / ours:.2f} times "
        "its time"
    )
    print(f"the same command again: {resumed:.1f} s")
