"""Make the masks of PAD-UFES-20 that the finder's head is fitted on. No person's mask is read.

    python baselines/finder_masks.py PAD_IMAGES OUT_FOLDER

`finder_boxes.csv` is model-labelled: a vision-language model saw each photograph, and gave a box around its
lesion in shares of the sides. It left out those in which it could not tell. SAM 2.1 fills in each box.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageDraw
from scipy.ndimage import binary_fill_holes, gaussian_filter
from transformers import Sam2Config, Sam2ImageProcessor, Sam2Model

from ddicoco_bench.contrast.images import list_images
from ddicoco_bench.devices import uses_bf16
from ddicoco_bench.files.images import read_image
from ddicoco_bench.progress import progress

BOXES = Path(__file__).with_name("finder_boxes.csv")
SAM = "facebook/sam2.1-hiera-tiny"
SIDE = 512  # Half of SAM's own, which is six times quicker and still larger than the photographs.
LEAST_OVERLAP = 0.65


def load_sam():
    config = Sam2Config.from_pretrained(SAM)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    processor = Sam2ImageProcessor.from_pretrained(SAM, size={"height": SIDE, "width": SIDE})
    return Sam2Model.from_pretrained(SAM, config=config).eval(), processor


@torch.no_grad()
def embed(model, pixels):
    with torch.autocast("cpu", torch.bfloat16, enabled=uses_bf16(torch.device("cpu"), "auto")):
        return [level.float() for level in model.get_image_embeddings(pixels)]


@torch.no_grad()
def outlines(model, embeddings, box, size):
    """SAM's three readings of the box, smoothed."""
    logits = model(image_embeddings=embeddings, input_boxes=torch.tensor([[box]]) * SIDE).pred_masks[0]
    logits = torch.nn.functional.interpolate(logits, size[::-1], mode="bilinear")[0].numpy()
    blur = 0.03 * (box[2] - box[0]) * size[0]
    return [binary_fill_holes(gaussian_filter((each > 0).astype(float), blur) > 0.5) for each in logits]


def best_mask(candidates, box, size):
    """The one that fills the box best. SAM often takes a crust alone: then the box's ellipse is nearer."""
    drawing = Image.new("1", size)
    ImageDraw.Draw(drawing).ellipse(np.multiply(box, size * 2).tolist(), 1)
    ellipse = np.asarray(drawing)
    overlaps = [(mask & ellipse).sum() / (mask | ellipse).sum() for mask in candidates]
    return candidates[np.argmax(overlaps)] if max(overlaps) >= LEAST_OVERLAP else ellipse


if __name__ == "__main__":
    images, out = map(Path, sys.argv[1:])
    out.mkdir(exist_ok=True)
    files, boxes = list_images(images), pd.read_csv(BOXES)
    sam, prepare = load_sam()
    for name, *box in progress(boxes.itertuples(index=False), len(boxes), "Outlining"):
        if not (path := out / f"{name}_mask.png").exists():
            image = read_image(files[name], srgb=True)
            embedded = embed(sam, prepare(image, return_tensors="pt").pixel_values)
            Image.fromarray(best_mask(outlines(sam, embedded, box, image.size), box, image.size)).save(path)
