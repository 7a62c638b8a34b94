"""Contrast from found lesions against contrast from drawn masks, on patients that the head was not fitted on.

    python benchmarks/finder_accuracy.py PAD_FOLDER ISIC_IMAGES ISIC_MASKS SCENES

SCENES is the folder that `baselines/finder.py` leaves. A head is fitted there for each of three folds, unless
it is there already. No head sees PAD-UFES-20's drawn masks. The edits here are written apart from the scenes.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import same_group
from PIL import Image, ImageFilter

sys.path.insert(0, str(Path(__file__).parents[1] / "baselines"))
from finder import FOLDS, fit_head, fold_of, make_examples, read_sources, save_head

from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.contrast.finder.finding import find_lesion
from ddicoco_bench.contrast.finder.network import Network
from ddicoco_bench.contrast.regions import Photograph, find_regions
from ddicoco_bench.devices import one_thread_each
from ddicoco_bench.errors import InputError
from ddicoco_bench.progress import map_on_cores

EDITED_STEP = 5


def towards(image, mask, colour, share):
    soft = mask.filter(ImageFilter.GaussianBlur(3)).point(lambda level: round(level * share))
    return Image.composite(Image.new("RGB", image.size, tuple(map(int, colour))), image, soft), mask


def off_centre(image, mask):
    """The lesion close to the top left corner."""
    left, top, right, _ = mask.getbbox()
    margin = max((right - left) // 3, 12)
    box = (max(left - margin, 0), max(top - margin, 0), *image.size)
    return image.crop(box), mask.crop(box)


def wide(image, mask):
    """Three times as far away, and not in the middle. The skin goes on as a blur of the photograph's edge."""
    pads = ((image.height // 2, image.height * 3 // 2), (image.width * 3 // 2, image.width // 2))
    frame = Image.fromarray(np.pad(image, (*pads, (0, 0)), "edge")).filter(ImageFilter.GaussianBlur(25))
    frame.paste(image, (pads[1][0], pads[0][0]))
    return frame, Image.fromarray(np.pad(mask, pads))


def bare_corner(image, mask):
    """None if the lesion comes near it."""
    side = min(image.size) // 3
    if mask.crop((0, 0, side + 15, side + 15)).getbbox():
        return None
    return image.crop((0, 0, side, side)), Image.new("L", (side, side))


EDITS = {
    "faded": lambda image, mask, skin: towards(image, mask, skin, 0.55),
    "lighter": lambda image, mask, skin: towards(image, mask, 0.4 * skin + 0.6 * 255, 0.75),
    "slate blue": lambda image, mask, skin: towards(image, mask, (55, 75, 115), 0.7),
    "darkened": lambda image, mask, skin: (image.point(lambda level: level * 0.45), mask),
    "off centre": lambda image, mask, skin: off_centre(image, mask),
    "wide": lambda image, mask, skin: wide(image, mask),
    "bare skin": lambda image, mask, skin: bare_corner(image, mask),
}


def held_out_networks(scenes):
    heads = [scenes / f"without-fold-{fold}.safetensors" for fold in range(FOLDS)]
    if not all(head.exists() for head in heads):
        examples = make_examples(unfitted := Network(None), [], scenes)
        for fold, head in enumerate(heads):
            save_head(fit_head([each for each in examples if each["fold"] != fold], unfitted), head)
    return [Network(head) for head in heads]


def trial(network, test, image, mask):
    photograph, drawn = Photograph(image), np.asarray(mask) > 127
    found = find_lesion(photograph, network)
    row = {"test": test, "reason": found.reason}
    try:
        row["drawn"] = float(wcag_contrast(*find_regions(photograph, drawn).colours()))
    except InputError:
        row["drawn"] = np.nan
    if found.regions:
        row["found"] = float(wcag_contrast(*found.regions.colours()))
    return row


def trials(networks, sets):
    jobs = [(each.name, name, each.lesion.image, each.mask) for name in sets for each in sets[name]]
    for each in sets["PAD"][::EDITED_STEP]:
        edited = {test: edit(each.lesion.image, each.mask, each.lesion.skin) for test, edit in EDITS.items()}
        jobs += [(each.name, test, *pair) for test, pair in edited.items() if pair]
    with one_thread_each():
        rows = map_on_cores(lambda job: trial(networks[fold_of(job[0])], *job[1:]), jobs, "Finding")
        return pd.DataFrame(rows)


def summary(rows):
    kept = rows[rows["reason"] == ""]
    both = kept.dropna(subset="drawn")
    return {
        "images": len(rows),
        "measured": len(kept) / len(rows),
        "same group": same_group(both["found"], both["drawn"]),
        "Spearman": both["found"].corr(both["drawn"], "spearman"),
        "median error": (both["found"] / both["drawn"] - 1).abs().median(),
    }


def report(rows):
    pad = rows[rows["test"] == "PAD"]
    tests = dict(list(rows.groupby("test"))) | {"PAD, faintest third": pad.nsmallest(len(pad) // 3, "drawn")}
    return pd.DataFrame({test: summary(own) for test, own in tests.items()}).T.round(3).to_string()


if __name__ == "__main__":
    pad, isic_images, isic_masks, scenes = map(Path, sys.argv[1:])
    folders = {"PAD": (pad / "images", pad / "masks"), "ISIC": (isic_images, isic_masks)}
    sets = {name: list(read_sources(*pair)) for name, pair in folders.items()}
    print(report(trials(held_out_networks(scenes), sets)))
