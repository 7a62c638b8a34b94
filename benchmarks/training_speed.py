"""Whole epochs from 1,024-pixel JPEGs: our trainer beside a plain and a tuned timm loop.

    python benchmarks/training_speed.py effnetv2 inceptionv3 swinv2

All have the same model, image size, batch size, augmentation and optimiser. Weights are random, which
does not change the time. Each contender runs in its own process: one epoch to warm up, then the timed ones.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torchvision.transforms import v2

from ddicoco_bench.devices import uses_bf16
from ddicoco_bench.files.images import list_files
from ddicoco_bench.models import hardware
from ddicoco_bench.models.classifier import Classifier
from ddicoco_bench.progress import cores, map_on_cores
from ddicoco_bench.training.choosing import load_recipe
from ddicoco_bench.training.image_cache import cache_images
from ddicoco_bench.training.loop import Images, Trainer

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BF16 = uses_bf16(DEVICE, "auto")


def draw_jpegs(folder, count):
    """Smooth colour with grain: about 200 kB each, like ISIC's. Past 256 they are links to the same files."""

    def draw(index):
        rng = np.random.default_rng(index)
        smooth = Image.fromarray(rng.integers(60, 220, (12, 12, 3), np.uint8)).resize((1024, 1024))
        grain = rng.integers(0, 12, (1024, 1024, 1), np.uint8)
        Image.fromarray(np.asarray(smooth) + grain).save(folder / f"{index}.jpg", quality=88)

    list(map_on_cores(draw, range(min(count, 256)), "Drawing"))
    for index in range(256, count):
        (folder / f"{index}.jpg").hardlink_to(folder / f"{index % 256}.jpg")


class Jpegs(torch.utils.data.Dataset):
    def __init__(self, folder, recipe):
        self.paths = sorted(folder.glob("*.jpg"))
        self.transform = v2.Compose(
            [
                v2.RandomResizedCrop(recipe.image_size, scale=(recipe.augmentation.min_area, 1)),
                v2.RandomHorizontalFlip(),
                v2.RandomVerticalFlip(),
                v2.ColorJitter(brightness=recipe.augmentation.brightness),
                v2.ToImage(),
                v2.ToDtype(torch.float32, scale=True),
                v2.Normalize([0.5] * 3, [0.5] * 3),
            ]
        )

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.transform(Image.open(self.paths[index]).convert("RGB")), index % 2


def timm_loop(folder, recipe, tuned):
    torch.backends.cudnn.benchmark = tuned
    layout = torch.channels_last if tuned else torch.contiguous_format
    model = timm.create_model(recipe.timm_name, num_classes=2).to(DEVICE, memory_format=layout)
    workers = {"num_workers": cores(), "persistent_workers": True, "pin_memory": DEVICE.type == "cuda"}
    loader = torch.utils.data.DataLoader(
        Jpegs(folder, recipe), recipe.batch_size, True, **(workers if tuned else {})
    )
    optimizer = torch.optim.SGD(model.parameters(), 0.001, momentum=0.9)
    loss_of = torch.nn.CrossEntropyLoss(torch.ones(2, device=DEVICE))

    def epoch():
        for images, labels in loader:
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=tuned and BF16):
                logits = model(images.to(DEVICE, memory_format=layout, non_blocking=True))
                loss = loss_of(logits, labels.to(DEVICE, non_blocking=True))
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()

    return epoch, {}


def our_loop(folder, recipe, compiled):
    start = time.perf_counter()
    cache = cache_images(list_files(folder), recipe.image_size)
    caching = {"cache_images_per_second": round(len(cache.digests) / (time.perf_counter() - start))}
    rows = np.arange(len(cache.digests))
    model = Classifier(recipe.timm_name, recipe.image_size, bf16=BF16)
    trainer = Trainer(hardware.start_training(), model, recipe, compiled=[recipe.isic] if compiled else [])
    arguments = (trainer.new_optimizer(), Images(cache, rows, rows % 2), recipe.isic, 0, [0], "Epoch")
    return lambda: trainer.train_epoch(*arguments), caching


CONTENDERS = {
    "plain": lambda *arguments: timm_loop(*arguments, tuned=False),
    "tuned": lambda *arguments: timm_loop(*arguments, tuned=True),
    "ours": lambda *arguments: our_loop(*arguments, compiled=DEVICE.type == "cuda"),
    "ours-uncompiled": lambda *arguments: our_loop(*arguments, compiled=False),
}


def time_one(options):
    recipe = load_recipe(options.models[0], batch_size=options.batch_size)
    epoch, extra = CONTENDERS[options.contenders[0]](options.folder, recipe)
    seconds = []
    for _ in range(1 + options.epochs):
        start = time.perf_counter()
        epoch()
        seconds.append(time.perf_counter() - start)
    speed = round(options.images / statistics.median(seconds[1:]), 2)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        json.dumps(
            {"images_per_second": speed, "first_epoch_s": round(seconds[0], 1), "MB": megabytes, **extra}
        )
    )


def time_all(options):
    print(
        hardware.device_name(DEVICE),
        "bf16" if BF16 else "no native bf16",
        f"torch {torch.__version__}",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as scratch:
        draw_jpegs(Path(scratch), options.images)
        for model in options.models:
            for contender in options.contenders:
                sizes = [
                    f"--{name.replace('_', '-')}={vars(options)[name]}"
                    for name in ("images", "epochs", "batch_size")
                ]
                command = [
                    sys.executable,
                    __file__,
                    model,
                    "--contenders",
                    contender,
                    "--folder",
                    scratch,
                    *sizes,
                ]
                with tempfile.TemporaryDirectory() as cache:
                    line = subprocess.check_output(
                        command, text=True, env=os.environ | {"DDICOCO_CACHE": cache}
                    )
                print(model, contender, line.strip(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=["plain", "tuned", "ours"])
    parser.add_argument("--images", type=int, default=4096 if DEVICE.type == "cuda" else 64)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    time_one(options) if options.folder else time_all(options)
