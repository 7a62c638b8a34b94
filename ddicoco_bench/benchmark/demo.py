"""A drawn benchmark: round lesions of known contrast on flat skin. Nothing in it is a patient's."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from ddicoco_bench.benchmark.contrast_file import contrast_table
from ddicoco_bench.benchmark.factors import SKIN_TONES
from ddicoco_bench.benchmark.manifest import SYNTHETIC_MARKER
from ddicoco_bench.files.writing import write_csv

SIDE = 96
SKIN = np.array([[232, 194, 172], [196, 146, 110], [128, 88, 64]])
DIAGNOSES = (("drawn-round", "drawn-oval"), ("drawn-ragged", "drawn-lobed"))


def draw_benchmark(folder: Path, images: int = 480, seed: int = 0) -> None:
    """Write images, masks, `manifest.csv` and `contrast.csv` into a folder.

    Malignant lesions have a more ragged edge and a more mottled inside. Both signs fade into the
    noise as contrast falls, so a model has a real contrast gap to show.
    """
    rng = np.random.default_rng(seed)
    ids = [f"demo_{index:04d}" for index in range(images)]
    patients = np.arange(images) * 5 // 6
    tones, labels = patients % 3, (rng.random(images) < 0.4).astype(int)
    skin = np.rint(SKIN[tones] * rng.uniform(0.9, 1.08, (images, 1))).astype(int)
    lesion = np.rint(skin * rng.uniform(0.6, 0.995, (images, 1)) ** np.array([0.9, 1.05, 1.05])).astype(int)
    kinds = rng.integers(2, size=images)
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for row, image_id in enumerate(ids):
        pixels, mask = _draw(rng, lesion[row], skin[row], bool(labels[row]), int(kinds[row]))
        Image.fromarray(pixels).save(folder / "images" / f"{image_id}.png", compress_level=1)
        Image.fromarray(mask).save(folder / "masks" / f"{image_id}_mask.png")
    manifest = {
        "image_id": ids,
        "path": [f"images/{image_id}.png" for image_id in ids],
        "label": labels,
        "diagnosis": np.array(DIAGNOSES)[labels, kinds],
        "skin_tone": np.array(SKIN_TONES)[tones],
        "patient_id": [f"drawn_{patient:04d}" for patient in patients],
    }
    write_csv(folder / "manifest.csv", pd.DataFrame(manifest))
    write_csv(folder / "contrast.csv", contrast_table(ids, lesion, skin))
    (folder / SYNTHETIC_MARKER).write_text("These images are drawn. Results on them say nothing about DDI.\n")


def _draw(
    rng: np.random.Generator, lesion: NDArray[np.int64], skin: NDArray[np.int64], malignant: bool, kind: int
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    y, x = np.mgrid[:SIDE, :SIDE] - SIDE / 2 + rng.uniform(-3, 3, (2, 1, 1))
    severity = max(rng.normal(1.0 if malignant else 0.35, 0.22), 0)
    lobes = np.sin((7 - 2 * kind) * np.arctan2(y, x) + rng.uniform(0, 2 * np.pi))
    mask = np.hypot(x * (1 + 0.15 * kind), y) < rng.uniform(20, 26) * (1 + 0.1 * severity * lobes)
    mottle = 0.2 * severity * np.sin(x / 2 + rng.uniform(0, 6)) * np.sin(y / 2 + rng.uniform(0, 6))
    depth = (mask * (1 + mottle))[..., None]
    pixels = skin + depth * (lesion - skin) + rng.normal(0, rng.uniform(6, 12), (SIDE, SIDE, 1))
    return np.rint(pixels).clip(0, 255).astype(np.uint8), mask
