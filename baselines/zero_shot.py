"""An entry for the `ood` track: SigLIP, asked which diagnosis a photograph shows. It needs sentencepiece.

    python baselines/zero_shot.py [BENCHMARK] > zero-shot.csv

The score is the chance of the malignant diagnoses together. The prompts were committed before any score was
seen, and must not be tuned: a model with other prompts is another entry.
"""

import sys

import torch
from transformers import AutoModel, AutoProcessor

from ddicoco_bench import predict
from ddicoco_bench.devices import best_device, uses_bf16
from ddicoco_bench.files.writing import csv_text

MODEL = "google/siglip-base-patch16-224"
TEMPLATES = ("a close-up photo of {} on the skin.", "a clinical photograph of {}.", "this is a photo of {}.")
MALIGNANT = ("a melanoma", "a basal cell carcinoma", "a squamous cell carcinoma")
BENIGN = (
    "a benign mole",
    "a seborrheic keratosis",
    "an actinic keratosis",
    "a dermatofibroma",
    "a hemangioma",
    "a solar lentigo",
    "a wart",
    "a rash",
)


@torch.no_grad()
def zero_shot_classifier():
    device, normalize = best_device(), torch.nn.functional.normalize
    model, processor = (
        AutoModel.from_pretrained(MODEL).eval().to(device),
        AutoProcessor.from_pretrained(MODEL),
    )
    prompts = [template.format(name) for name in (*MALIGNANT, *BENIGN) for template in TEMPLATES]
    tokens = processor(text=prompts, padding="max_length", return_tensors="pt").to(device)
    each_prompt = normalize(model.text_model(**tokens).pooler_output)
    diagnoses = normalize(each_prompt.unflatten(0, (-1, len(TEMPLATES))).mean(1))

    @torch.no_grad()
    def siglip(images):
        pixels = processor(images=images, return_tensors="pt").pixel_values.to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=uses_bf16(device, "auto")):
            seen = model.vision_model(pixels).pooler_output
        logits = normalize(seen.float()) @ diagnoses.T * model.logit_scale.exp()
        return logits.double().softmax(1)[:, : len(MALIGNANT)].sum(1)

    return siglip


if __name__ == "__main__":
    benchmark = sys.argv[1] if sys.argv[1:] else None
    print(csv_text(predict(zero_shot_classifier(), benchmark=benchmark, batch_size=8)), end="")
