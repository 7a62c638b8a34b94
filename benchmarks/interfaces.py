"""Every command and Python call, at the usual size and at ten times it: seconds and peak megabytes.

    python benchmarks/interfaces.py [NAME...]

The usual size is 656 images of 512 pixels, or a board of 20 entries. Commands are whole processes;
Python calls are timed after their imports. Each is run once, with the image cache cold.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import COMMAND, draw_table, run_process, write_benchmark
from PIL import Image, ImageDraw

from ddicoco_bench.files.images import list_files, open_image
from ddicoco_bench.progress import map_on_cores

DISTINCT_IMAGES = 96
TINY = "--model resnet18 --random-weights --init imagenet --image-size 32"
TRAINING = f"{TINY} --epochs 1 --fold 0"
JOBS = {
    "--help": ("--help", None),
    "demo": ("demo", None),
    "annotations": ("annotations --benchmark b --out t.csv", "load_benchmark('b')"),
    "score": ("score b/predictions.csv --benchmark b", "score('b/predictions.csv', benchmark='b')"),
    "score --report": (
        "score b/predictions.csv --benchmark b --report r.html",
        "write_report(score('b/predictions.csv', benchmark='b'), 'r.html')",
    ),
    "score --export": (
        "score b/predictions.csv --benchmark b --export paper",
        "write_report(score('b/predictions.csv', benchmark='b'), None, export='paper')",
    ),
    "compare": (
        "compare b/predictions.csv other.csv --benchmark b",
        "compare('b/predictions.csv', 'other.csv', benchmark='b')",
    ),
    "table": (
        "table b/predictions.csv other.csv --benchmark b",
        "table(['b/predictions.csv', 'other.csv'], benchmark='b')",
    ),
    "manifest": ("manifest b/manifest.csv --out m.csv", None),
    "prepare": ("prepare --benchmark b --out set", "prepare(out='set', benchmark='b')"),
    "load": (None, "load(path='set')"),
    "contrast --masks": (
        "contrast b/images --masks masks --out c.csv",
        "measure_contrast('b/images', masks='masks')",
    ),
    "agreement": ("agreement b/contrast.csv c.csv", "agreement('b/contrast.csv', 'c.csv')"),
    "baseline": (f"baseline --benchmark b {TRAINING} --out run", None),
    "baseline --fade": (f"baseline --benchmark b {TRAINING} --fade 0.9 --masks masks --out faded", None),
    "predict": (
        "predict run/models/fold0 --benchmark b --out p.csv",
        "predict('run/models/fold0', benchmark='b')",
    ),
    "baseline --probe": (f"baseline --benchmark b {TINY} --probe --out probe", None),
    "intervene": (
        "intervene run --benchmark b --masks masks",
        "intervene('run', benchmark='b', masks='masks')",
    ),
    "reproduce": ("reproduce run --benchmark b", None),
    "cache": ("cache", None),
    "leaderboard": ("leaderboard --benchmark small", None),
    "submit": ("submit small/predictions.csv --name new --track ood --benchmark small", None),
    "check-submission": ("check-submission submissions/new --benchmark small", None),
}


def draw_inputs(folder, scale):
    rng, table = np.random.default_rng(scale), draw_table(656 * scale, seed=scale)
    write_benchmark(folder / "b", table)
    table[["image_id"]].assign(score=rng.normal(table["label"])).to_csv(folder / "other.csv", index=False)
    (images := folder / "b" / "images").mkdir()
    (masks := folder / "masks").mkdir()
    for index, name in enumerate(table["image_id"]):
        if index >= DISTINCT_IMAGES:
            for place in (images, masks):
                (place / f"{name}.png").hardlink_to(
                    place / f"{table['image_id'][index % DISTINCT_IMAGES]}.png"
                )
            continue
        ImageDraw.Draw(mask := Image.new("L", (512, 512))).circle((256, 256), 40 + index, 255)
        pixels = np.where(np.asarray(mask)[..., None], 60 + index, [210, 170, 150]) + rng.integers(
            9, size=(512, 512, 3)
        )
        Image.fromarray(pixels.astype(np.uint8)).convert("RGB" if index % 3 else "RGBA").save(
            images / f"{name}.png"
        )
        mask.save(masks / f"{name}.png")
    write_benchmark(folder / "small", small := draw_table(656))
    for index in range(20 * scale):
        (entry := folder / "submissions" / f"e{index}").mkdir(parents=True)
        track, seen = ("ood", "no") if index % 2 else ("finetune", "training-folds")
        fields = f'authors = ["a"]\ntraining_data = "none"\ntrack = "{track}"\nddi_seen = "{seen}"'
        (entry / "entry.toml").write_text(f'schema = 1\nname = "e{index}"\n{fields}\n')
        small[["image_id"]].assign(score=rng.normal(small["label"])).to_csv(
            entry / "predictions.csv", index=False
        )


def measure(folder, command, call):
    environment = os.environ | {
        "DDICOCO_CACHE": str(folder / "cache"),
        "HF_DATASETS_CACHE": str(folder / "cache"),
    }
    cells = ["", ""]
    if command:
        shutil.rmtree(folder / "cache", ignore_errors=True)
        cells[0] = "{:.2f} s, {:.0f} MB".format(
            *run_process([*COMMAND, *command.split()], cwd=folder, env=environment)
        )
    if call:
        shutil.rmtree(folder / "cache", ignore_errors=True)
        code = (
            f"import time, pathlib; from ddicoco_bench import score, {call.partition('(')[0]};"
            f"start = time.perf_counter(); {call};"
            "pathlib.Path('seconds').write_text(str(time.perf_counter() - start))"
        )
        _, megabytes = run_process([sys.executable, "-c", code], cwd=folder, env=environment)
        cells[1] = f"{float((folder / 'seconds').read_text()):.2f} s, {megabytes:.0f} MB"
    return cells


def decoding_seconds(folder):
    """No job that looks at every image can be quicker than this."""
    start = time.perf_counter()
    for _ in map_on_cores(open_image, list_files(folder / "b" / "images"), "Decoding"):
        pass
    return f"{time.perf_counter() - start:.2f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
        draw_inputs(Path(usual), 1)
        draw_inputs(Path(large), 10)
        print("| Job | Command | Command, 10x | Python | Python, 10x |\n|---|--:|--:|--:|--:|")
        print(
            "| Decoding the images, and no more | | |",
            *(f"{decoding_seconds(Path(f))} |" for f in (usual, large)),
        )
        for name in sys.argv[1:] or JOBS:
            sizes = [measure(Path(folder), *JOBS[name]) for folder in (usual, large)]
            print(
                f"| `{name}` |",
                " | ".join(cell for pair in zip(*sizes, strict=True) for cell in pair),
                "|",
                flush=True,
            )
