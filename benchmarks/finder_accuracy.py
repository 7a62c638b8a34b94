"""Contrast from found lesions against contrast from drawn masks, on images that the head was not fitted on.

    python benchmarks/finder_accuracy.py PAD_FOLDER ISIC_IMAGES ISIC_MASKS WORK_FOLDER

It fits five heads into WORK_FOLDER, unless they are there: one for each of three folds by patient, and one
on each set alone. The edits here are written apart from those that the head is fitted on.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter
from safetensors.torch import load_file

sys.path.insert(0, str(Path(__file__).parents[1] / "baselines"))
from finder import bare_skin, fit_head, make_examples, photographs, save_head

from ddicoco_bench import InputError
from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.devices import one_thread_each
from ddicoco_bench.labelling.finding import find_lesion
from ddicoco_bench.labelling.network import Head, Network
from ddicoco_bench.labelling.regions import Photograph, find_regions
from ddicoco_bench.progress import map_on_cores

FOLDS, EDITED_IMAGES = 3, 120


def fold_of(name):
    """PAD-UFES-20's ids start with their patient. ISIC's sample has one image a lesion."""
    return zlib.crc32("_".join(name.split("_")[:2]).encode()) % FOLDS


HEADS = {f"fold{fold}": lambda name, fold=fold: fold_of(name) != fold for fold in range(FOLDS)}
HEADS |= {"PAD": lambda name: name.startswith("PAT"), "ISIC": lambda name: name.startswith("ISIC")}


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


EDITS = {
    "faded": lambda image, mask, lesion: towards(image, mask, lesion.skin, 0.55),
    "lighter": lambda image, mask, lesion: towards(image, mask, 0.4 * lesion.skin + 0.6 * 255, 0.75),
    "darkened": lambda image, mask, lesion: (image.point(lambda level: level * 0.45), mask),
    "off centre": lambda image, mask, lesion: off_centre(image, mask),
    "wide": lambda image, mask, lesion: wide(image, mask),
    "bare skin": lambda image, mask, lesion: bare_skin(image, mask, np.random.default_rng(0)),
}


class Heads:
    """The network under any of the heads. Each view is encoded once."""

    def __init__(self, network, folder):
        self.network, self.encoded, self.heads = network, {}, {name: Head().eval() for name in HEADS}
        for name, head in self.heads.items():
            head.load_state_dict(load_file(folder / f"{name}.safetensors"))
            head.requires_grad_(False)

    def named(self, name):
        def chances(views):
            if (key := zlib.crc32(views[0].tobytes())) not in self.encoded:
                self.encoded[key] = [part.cpu() for part in self.network.encode(views)]
            patches, colours = self.encoded[key]
            return self.heads[name](patches.float(), colours).sigmoid().numpy()

        return chances


def trial(heads, test, head, name, image, mask):
    photograph, drawn = Photograph(image), np.asarray(mask) > 127
    found = find_lesion(photograph, heads.named(head))
    row = {
        "test": test,
        "id": name,
        "reason": found.reason,
        "confidence": found.confidence,
        "doubt": found.doubt,
    }
    try:
        row["drawn"] = float(wcag_contrast(*find_regions(photograph, drawn).colours()))
    except InputError:
        row["drawn"] = np.nan
    if found.regions:
        ours = np.asarray(Image.fromarray(found.mask).resize(image.size))
        row["overlap"] = 2 * (ours & drawn).sum() / (ours.sum() + drawn.sum())
        row["found"] = float(wcag_contrast(*found.regions.colours()))
    return row


def trials(heads, sets):
    jobs = []
    for set_name, other in (("PAD", "ISIC"), ("ISIC", "PAD")):
        for name, image, mask, _ in sets[set_name]:
            jobs.append((set_name, f"fold{fold_of(name)}", name, image, mask))
            jobs.append((f"{set_name}, fitted on {other}", other, name, image, mask))
    for name, *photograph in sets["PAD"][:: len(sets["PAD"]) // EDITED_IMAGES]:
        edited = {test: edit(*photograph) for test, edit in EDITS.items()}
        jobs += [(test, f"fold{fold_of(name)}", name, *pair) for test, pair in edited.items() if pair]
    jobs.sort(key=lambda job: job[0])
    with one_thread_each():
        return pd.DataFrame(map_on_cores(lambda job: trial(heads, *job), jobs, "Finding"))


def summary(rows):
    """Each column is split at its own median, among the images that were measured."""
    kept = rows[rows["reason"] == ""]
    both = kept.dropna(subset="drawn")
    same = (both["found"] > both["found"].median()) == (both["drawn"] > both["drawn"].median())
    return {
        "images": len(rows),
        "measured": len(kept) / len(rows),
        "same group": same.mean(),
        "Spearman": both["found"].corr(both["drawn"], "spearman"),
        "median error": (both["found"] / both["drawn"] - 1).abs().median(),
        "on the lesion": (both["overlap"] > 0.3).mean(),
    }


def report(rows):
    pad = rows[rows["test"] == "PAD"]
    tests = dict(list(rows.groupby("test"))) | {"PAD, faintest third": pad.nsmallest(len(pad) // 3, "drawn")}
    return pd.DataFrame({test: summary(own) for test, own in tests.items()}).T.round(3).to_string()


if __name__ == "__main__":
    pad, isic_images, isic_masks, work = map(Path, sys.argv[1:])
    folders = {"PAD": (pad / "images", pad / "masks"), "ISIC": (isic_images, isic_masks)}
    encoder = Network(None)
    if lacking := [name for name in HEADS if not (work / f"{name}.safetensors").exists()]:
        work.mkdir(exist_ok=True)
        examples = make_examples(encoder, folders.values())
        for name in lacking:
            own = [each for each in examples if not each.source or HEADS[name](each.source)]
            save_head(fit_head(own, encoder), work / f"{name}.safetensors")
    print(report(trials(Heads(encoder, work), {name: list(photographs(*f)) for name, f in folders.items()})))
