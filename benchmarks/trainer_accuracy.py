"""Does the trainer learn, does bf16 change its AUCs, and do shuffled labels give chance?

python benchmarks/trainer_accuracy.py BENCHMARK OUT [options for `baseline`]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import COMMAND

from ddicoco_bench import predict, score

if __name__ == "__main__":
    real, out = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    (shuffled := out / "shuffled-labels").mkdir(parents=True, exist_ok=True)
    manifest = pd.read_csv(real / "manifest.csv", dtype="str")
    manifest["label"] = np.random.default_rng(0).permutation(manifest["label"].to_numpy())
    manifest["path"] = [real / path for path in manifest["path"]]
    manifest.to_csv(shuffled / "manifest.csv", index=False)
    command = [*COMMAND, "baseline", "--model", "effnetv2", "--init", "imagenet", *sys.argv[3:]]
    runs = {out / "real": real, out / "shuffled": shuffled}
    for run, benchmark in runs.items():
        options = ["--benchmark", benchmark, "--out", run]
        subprocess.run([*command, *options], stdout=subprocess.DEVNULL, check=True)
        print(f"{run.name} labels: AUC", score(run / "finetune", benchmark=benchmark).groups["all"].auc)
    models = sorted((out / "real" / "models").glob("fold?"))
    aucs = {}
    for precision in ("bf16", "fp32"):
        folds = [predict(model, benchmark=real, precision=precision) for model in models]
        aucs[precision] = np.array(
            [
                score(part, benchmark=real, allow_missing=True).groups["all"].auc.value
                for part in [folds, *folds]
            ]
        )
        print(f"{precision}: mean and each fold's AUC", aucs[precision].round(4))
    print(f"largest difference: {np.abs(aucs['bf16'] - aucs['fp32']).max():.4f}")
