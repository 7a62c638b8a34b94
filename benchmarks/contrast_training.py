"""Does training against contrast help? Three runs with and without each setting.

python benchmarks/contrast_training.py BENCHMARK MASKS OUT [options for `baseline`]

The benchmark needs a contrast.csv. Finished training in OUT is not done again.
"""

import subprocess
import sys
from pathlib import Path

from measuring import COMMAND

from ddicoco_bench import intervene, table

if __name__ == "__main__":
    benchmark, masks, out = map(Path, sys.argv[1:4])
    settings = {
        "plain": [],
        "fade": ["--fade", "0.9", "--masks", masks],
        "balance": ["--balance-by", "contrast"],
    }
    command = [
        *COMMAND,
        "baseline",
        "--benchmark",
        benchmark,
        "--init",
        "imagenet",
        "--runs",
        "3",
        *sys.argv[4:],
    ]
    for name, options in settings.items():
        subprocess.run([*command, *options, "--out", out / name], stdout=subprocess.DEVNULL, check=True)
    models = table({name: out / name / "finetune" for name in settings}, benchmark=benchmark)
    print(models)
    for name, result in models.models.items():
        print(f"\n{name}: AUC in low contrast {result.groups['contrast=low'].auc}")
        print(
            intervene(out / name, benchmark=benchmark, masks=masks, preview=out / f"{name}.png"), flush=True
        )
