"""Fit the lesion finder's head. The encoder stays frozen.

    python baselines/finder.py OUT.safetensors IMAGES MASKS [IMAGES MASKS ...]

The shipped head was fitted on the PAD-UFES-20 and ISIC samples that docs/labelling.md names. Each
photograph is seen as it is and in several changed copies, beside drawn lesions and bare skin.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter
from safetensors.torch import save_file
from torch.nn import functional

from ddicoco_bench import InputError
from ddicoco_bench.files.images import read_image
from ddicoco_bench.labelling.editing import prepare_lesion
from ddicoco_bench.labelling.finding import view_of
from ddicoco_bench.labelling.images import find_masks, list_images
from ddicoco_bench.labelling.masks import read_mask
from ddicoco_bench.labelling.network import FINE, Head, Network
from ddicoco_bench.labelling.regions import Photograph
from ddicoco_bench.progress import progress

COPIES, DRAWN, EPOCHS, BATCH = 5, 240, 8, 32


@dataclass
class Example:
    source: str  # The id of its photograph, or empty if it is drawn.
    patches: torch.Tensor
    colours: torch.Tensor
    target: torch.Tensor


def photographs(images, masks):
    """Each id, with its image, its mask at the image's size, and its lesion."""
    files = list_images(Path(images))
    for (name, file), own in zip(files.items(), find_masks(files, Path(masks)), strict=True):
        image = read_image(file, srgb=True)
        try:
            mask = read_mask(own[0], image.size)
            lesion = prepare_lesion(Photograph(image), mask, evenly=True)
        except InputError:
            continue
        yield name, image, Image.fromarray(mask).convert("L").resize(image.size), lesion


def in_frame(image, mask, box, rng):
    """A box of the photograph. What lies beyond its edge is filled with plain skin."""
    pixels = np.asarray(image)
    skin = np.median(pixels[np.asarray(mask) == 0], axis=0)
    left, top, right, bottom = map(round, box)
    if left >= 0 and top >= 0 and right <= image.width and bottom <= image.height:
        return image.crop((left, top, right, bottom)), mask.crop((left, top, right, bottom))
    grain = rng.normal(0, rng.uniform(0, 5), (bottom - top, right - left, 1))
    frame = Image.fromarray((skin + grain).clip(0, 255).astype(np.uint8))
    feather = int(rng.choice([0, 6, 15]))
    blend = Image.new("L", image.size)
    blend.paste(255, (feather, feather, image.width - feather, image.height - feather))
    frame.paste(image, (-left, -top), blend.filter(ImageFilter.BoxBlur(feather)))
    return frame, mask.crop((left, top, right, bottom))


def around_lesion(image, mask, scale, off_centre, rng):
    left, top, right, bottom = mask.getbbox()
    size = np.maximum(np.multiply(image.size, scale), [1.15 * (right - left), 1.15 * (bottom - top)])
    room = (size - [right - left, bottom - top]) / 2
    corner = np.array([left + right, top + bottom]) / 2 + off_centre * rng.uniform(-1, 1, 2) * room - size / 2
    if (size <= image.size).all():
        corner = corner.clip(0, image.size - size)
    return in_frame(image, mask, (*corner, *(corner + size)), rng)


def bare_skin(image, mask, rng):
    """A piece of the photograph that is clear of the lesion, or None."""
    left, top, right, bottom = mask.getbbox()
    for share in np.linspace(0.5, 0.25, 40):
        side = int(share * min(image.size))
        x, y = (int(rng.choice([0, rng.integers(length - side), length - side])) for length in image.size)
        if x > right + 15 or x + side < left - 15 or y > bottom + 15 or y + side < top - 15:
            return image.crop((x, y, x + side, y + side)), Image.new("L", (side, side))
    return None


def changed(image, mask, lesion, rng):
    if rng.random() < 0.1 and (bare := bare_skin(image, mask, rng)):
        return bare
    change = rng.random()
    if change < 0.55:
        image = lesion.faded(rng.uniform(0.3, 0.9) if change < 0.42 else rng.uniform(1.2, 1.9))
    framing = rng.random()
    if framing < 0.35:
        image, mask = around_lesion(image, mask, rng.uniform(0.3, 0.95), rng.random(), rng)
    elif framing < 0.6:
        image, mask = around_lesion(image, mask, rng.uniform(1.1, 3.5), 0.8, rng)
    # Dim light and dark skin both leave fewer levels, and bend them.
    curve = (np.arange(256) / 255) ** rng.uniform(0.8, 1.4) * rng.uniform(0.35, 1.05) * 255
    levels = np.outer(rng.uniform(0.85, 1.05, 3), curve).round().clip(0, 255).astype(int)
    turn = Image.Transpose(int(rng.integers(7)))
    return image.point(levels.ravel().tolist()).transpose(turn), mask.transpose(turn)


def drawn(rng):
    """A plain blot, or nothing, on plain skin of any tone."""
    side = int(rng.choice([96, 200, 336]))
    skin = np.array([240, 200, 180]) * rng.uniform(0.3, 1) ** np.array([0.85, 1.05, 1.2])
    mask = Image.new("L", (side, side))
    if rng.random() < 0.75:
        radii = side * rng.uniform(0.03, 0.28) * rng.uniform(0.8, 1.2, 2)
        centre = rng.uniform(radii + 2, side - radii - 2)
        ImageDraw.Draw(mask).ellipse((*(centre - radii), *(centre + radii)), 255)
    ratio = rng.uniform(0.3, 0.92) if rng.random() < 0.8 else rng.uniform(1.1, 1.6)
    depth = np.asarray(mask.filter(ImageFilter.GaussianBlur(rng.uniform(0, side / 100))))[..., None] / 255
    shading = 1 + rng.uniform(-0.12, 0.12) * np.linspace(-1, 1, side)[:, None]
    pixels = skin * shading * (1 + depth * (ratio ** rng.uniform(0.7, 1.3, 3) - 1))
    grain = rng.normal(0, rng.uniform(0, 10), (side, side, rng.choice([1, 3])))
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)), mask


def make_examples(network, folders, seed=0):
    rng = np.random.default_rng(seed)

    def example(source, image, mask):
        patches, colours = network.encode([view_of(image)])
        target = torch.tensor(np.asarray(mask.resize((FINE, FINE), Image.Resampling.BOX)))
        return Example(source, patches[0].cpu().bfloat16(), colours[0].cpu().bfloat16(), target)

    examples = [example("", *drawn(rng)) for _ in range(DRAWN)]
    for images, masks in folders:
        for name, image, mask, lesion in progress(photographs(images, masks), None, "Encoding"):
            examples.append(example(name, image, mask))
            examples += [example(name, *changed(image, mask, lesion, rng)) for _ in range(COPIES - 1)]
    return examples


def fit_head(examples, network, epochs=EPOCHS, seed=0):
    torch.manual_seed(seed)
    head = Head().to(network.device, memory_format=torch.channels_last)
    rng, steps = np.random.default_rng(seed), epochs * (len(examples) // BATCH)
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps, pct_start=0.1)
    order = np.resize([rng.permutation(len(examples)) for _ in range(epochs)], (steps, BATCH))
    for rows in progress(order, steps, "Fitting"):
        batch = [examples[row] for row in rows]
        patches = torch.stack([each.patches.permute(1, 2, 0) for each in batch]).permute(0, 3, 1, 2)
        colours = torch.stack([each.colours for each in batch])
        target = torch.stack([each.target for each in batch]).to(network.device) / 255
        with torch.autocast(network.device.type, torch.bfloat16, enabled=network.dtype == torch.bfloat16):
            logits = head(*(part.to(network.device, network.dtype) for part in (patches, colours))).float()
        # Dice's loss makes a small lesion count as much as a large one.
        chances = logits.sigmoid()
        dice = (2 * (chances * target).sum((1, 2)) + 3) / ((chances + target).sum((1, 2)) + 3)
        loss = 3 * functional.binary_cross_entropy_with_logits(logits, target) + 1 - dice.mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1)
        optimizer.step(), schedule.step(), optimizer.zero_grad()
    return head.eval()


def save_head(head, path):
    save_file({name: tensor.half().contiguous() for name, tensor in head.state_dict().items()}, path)


if __name__ == "__main__":
    out, *paths = sys.argv[1:]
    unfitted = Network(None)
    save_head(fit_head(make_examples(unfitted, zip(paths[::2], paths[1::2], strict=True)), unfitted), out)
