"""Fit the lesion finder's head. The encoder stays frozen.

    python baselines/finder.py OUT.safetensors IMAGES MASKS [IMAGES MASKS ...]

docs/labelling.md names the images and masks of the shipped head. Each photograph is seen in many changed
scenes. Their features are kept in the folder OUT.scenes, about half a megabyte each, so a run resumes.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import torch
from finder_scenes import Source, scene
from PIL import Image
from safetensors.torch import load_file, save_file
from torch.nn import functional

from ddicoco_bench import InputError
from ddicoco_bench.contrast.editing import prepare_lesion
from ddicoco_bench.contrast.finder.finding import view_of
from ddicoco_bench.contrast.finder.network import FINE, Head, Network
from ddicoco_bench.contrast.images import find_masks, list_images
from ddicoco_bench.contrast.masks import read_mask
from ddicoco_bench.contrast.regions import Photograph
from ddicoco_bench.devices import one_thread_each
from ddicoco_bench.files.images import read_image
from ddicoco_bench.progress import map_on_cores, progress

ROUNDS, EPOCHS, BATCH = 24, 10, 32  # A round has one scene of each photograph.
FOLDS = 3
LONGEST_SIDE = 400


def fold_of(name):
    """PAD-UFES-20's ids start with their patient. ISIC's sample has one image a lesion."""
    return zlib.crc32("_".join(name.split("_")[:2]).encode()) % FOLDS


def read_sources(images, masks):
    """The photographs that have a mask that can be measured."""
    files = list_images(Path(images))
    for (name, file), own in zip(files.items(), find_masks(files, Path(masks)), strict=True):
        if not own:
            continue
        image = read_image(file, srgb=True)
        try:
            mask = read_mask(own[0], image.size)
            image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            lesion = prepare_lesion(Photograph(image), mask, evenly=True)
        except InputError:
            continue
        drawn = Image.fromarray(mask).convert("L").resize(image.size, Image.Resampling.NEAREST)
        yield Source(name, drawn, lesion)


def encode_round(network, sources, number):
    """A scene mixes only photographs of one fold, so that a fold can be held out."""
    donors = [source for source in sources if source.has_bare_skin] or sources
    by_fold = [[each for each in donors if fold_of(each.name) == fold] or donors for fold in range(FOLDS)]

    def example(row):
        rng, fold = np.random.default_rng([number, row]), fold_of(sources[row].name)
        image, mask = scene(sources[row], by_fold[fold][rng.integers(len(by_fold[fold]))], rng)
        patches, colours = network.encode([view_of(image)])
        target = np.asarray(mask.resize((FINE, FINE), Image.Resampling.BOX), float)
        return {
            "patches": patches[0].permute(1, 2, 0).cpu().bfloat16(),
            "colours": colours[0].permute(1, 2, 0).cpu().bfloat16(),
            # A lesion smaller than a cell must still be seen, so that it gets a closer look.
            "target": torch.tensor(target * 255 / max(target.max(), 1)).to(torch.uint8),
            "fold": torch.tensor(fold),
        }

    with one_thread_each():
        examples = list(map_on_cores(example, range(len(sources)), f"Round {number + 1}"))
    return {key: torch.stack([each[key] for each in examples]) for key in examples[0]}


def make_examples(network, sources, folder, rounds=ROUNDS):
    folder.mkdir(exist_ok=True)
    examples = []
    for number in range(rounds):
        if not (path := folder / f"{number}.safetensors").exists():
            save_file(encode_round(network, sources, number), partial := path.with_suffix(".part"))
            partial.rename(path)
        parts = load_file(path)
        examples += [dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True)]
    return examples


def loss_of(logits, target):
    """Dice's loss makes a small lesion count as much as a large one."""
    chances = logits.sigmoid()
    dice = (2 * (chances * target).sum((1, 2)) + 2) / ((chances + target).sum((1, 2)) + 2)
    return 4 * functional.binary_cross_entropy_with_logits(logits, target) + 1 - dice.mean()


def fit_head(examples, network, epochs=EPOCHS, seed=0):
    torch.manual_seed(seed)
    head = Head().to(network.device, memory_format=torch.channels_last)
    rng, steps = np.random.default_rng(seed), epochs * (len(examples) // BATCH)
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps, pct_start=0.1)
    order = np.resize([rng.permutation(len(examples)) for _ in range(epochs)], (steps, BATCH))
    for rows in progress(order, steps, "Fitting"):
        flips = [axis for axis in (1, 2) if rng.random() < 0.5]
        patches, colours, target = (
            torch.stack([examples[row][key] for row in rows]).flip(flips).to(network.device)
            for key in ("patches", "colours", "target")
        )
        with torch.autocast(network.device.type, torch.bfloat16, enabled=network.dtype == torch.bfloat16):
            logits = head(*(part.permute(0, 3, 1, 2).to(network.dtype) for part in (patches, colours)))
        loss_of(logits.float(), target / 255).backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1)
        optimizer.step(), schedule.step(), optimizer.zero_grad()
    return head.eval()


def save_head(head, path):
    save_file({name: tensor.half().contiguous() for name, tensor in head.state_dict().items()}, path)


if __name__ == "__main__":
    out, *paths = map(Path, sys.argv[1:])
    photographs = [each for pair in zip(paths[::2], paths[1::2], strict=True) for each in read_sources(*pair)]
    unfitted = Network(None)
    save_head(fit_head(make_examples(unfitted, photographs, out.with_suffix(".scenes")), unfitted), out)
