"""Do two processes, with half a batch each, train the model that one process does? It needs a CUDA GPU.

    python benchmarks/shared_batch_norm.py BENCHMARK

Both processes use the same GPU, so they talk through gloo and not NCCL. As a control, they train once more
with each taking its own statistics.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import torch

from ddicoco_bench.benchmark.loading import load_benchmark
from ddicoco_bench.models.checkpoints import load_checkpoint
from ddicoco_bench.models.folders import MODEL_FILE, SCORES_FILE, fold_folder
from ddicoco_bench.training import loop
from ddicoco_bench.training.choosing import load_recipe
from ddicoco_bench.training.experiment import Experiment, Request


def train(rank, processes, is_shared, benchmark, out):
    # TF32 rounds differently at each batch size, which would hide a small fault.
    torch.backends.cudnn.allow_tf32 = False
    if processes > 1:
        os.environ.update(LOCAL_RANK="0", RANK=str(rank), WORLD_SIZE=str(processes))
        meeting = out.with_suffix(".meeting").as_uri()
        torch.distributed.init_process_group("gloo", meeting, world_size=processes, rank=rank)
    recipe = load_recipe("resnet18", epochs=1, image_size=64, learning_rate=0.003)
    recipe = recipe.model_copy(update={"optimizer": "sgd"})
    request = Request(recipe, isic=None, random_weights=True, precision="fp32")
    can_share = loop.can_share_batch_norm if is_shared else lambda accelerator: False
    with patch.object(loop, "can_share_batch_norm", can_share):
        Experiment(request, load_benchmark(benchmark), None, out).run(["finetune"], 0)


def outcome(processes, is_shared, benchmark):
    """Fold 0's scores, and the running variances of all its batch norms."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "run")
        torch.multiprocessing.spawn(train, (processes, is_shared, benchmark, out), processes)
        folder = fold_folder(out, 0, 0)
        weights = load_checkpoint(folder / MODEL_FILE)[0]
        variances = torch.cat([weights[name] for name in sorted(weights) if name.endswith("running_var")])
        return pd.read_csv(folder / SCORES_FILE)["score"], variances


if __name__ == "__main__":
    own_scores, own_variances = outcome(1, False, sys.argv[1])
    print(f"One process: its scores have a standard deviation of {own_scores.std():.2g}")
    for title, is_shared in {"Shared statistics": True, "Each process's own": False}.items():
        scores, variances = outcome(2, is_shared, sys.argv[1])
        score_error = (scores - own_scores).abs().max()
        variance_error = (variances / own_variances - 1).abs().max()
        print(f"{title}: scores differ by up to {score_error:.2g}, variances by {variance_error:.3%}")
