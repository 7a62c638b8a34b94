"""The method and its limits, as they apply to one result. The text is fit to be quoted."""

from collections.abc import Mapping, Sequence

import numpy as np

from ddicoco_bench.errors import count
from ddicoco_bench.reporting.wording import either, found_text, measure_text, thresholds_text
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.measures import MIN_IMAGES
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.result import Grades

PAPER = (
    "Chiu, Wang, Kuo and Chen, DDI-CoCo: A Dataset for Understanding the Effect of Color Contrast in "
    "Machine-Assisted Skin Disease Detection, 2024, arXiv 2401.13280."
)


def method_text(results: Mapping[str, Grades]) -> list[str]:
    """In paragraphs, for models that share a layout."""
    models = [result.model for result in results.values()]
    layout = models[0].layout
    estimates = ["Each AUC has DeLong's 95% interval on the logit scale, and each rate has Wilson's."]
    estimates += ["Every group shares a model's threshold.", thresholds_text(results)]
    if layout.sample.folds is not None:
        estimates.append(
            "Each fold was scored apart: an AUC is the mean over the folds, and rates are pooled."
        )
    if any(len(model.runs) > 1 for model in models):
        estimates.append("A model's figures are means over its runs.")
    if any(model.covers_training_noise for model in models):
        estimates.append(
            "With three runs or more, the uncertainty covers both images and runs, by the method of "
            "Obuchowski and Rockette."
        )
    estimates.append(f"A group needs {MIN_IMAGES} images of each class that a figure rests on.")
    return list(filter(None, [_data_text(layout), " ".join(estimates), _gaps_text(layout)]))


def limits_text(models: Sequence[ScoredModel]) -> list[str]:
    layout, benchmark = models[0].layout, models[0].layout.benchmark
    limits = ["A gap that is not shown is no evidence of fairness: it may be too small for these images."]
    if not all(model.covers_training_noise for model in models):
        limits.append("With fewer than three runs, the intervals leave out how much retraining would change.")
    if any(model.threshold.is_fitted for model in models):
        limits.append("A threshold that is fitted on the test images does worse on new ones.")
    if benchmark.built_in:
        limits += benchmark.built_in.limits
    elif not benchmark.has_patients:
        limits.append("If a patient has several images here, the intervals are too narrow.")
    if layout.sample.folds is not None:
        limits.append("The folds' models share training images, which the intervals leave out.")
    limits.append("Groups hold different lesions, so a gap does not show its cause.")
    return [*limits, "This is a research audit on one set of images, and no clinical validation."]


def references(layout: Layout) -> list[str]:
    built_in = layout.benchmark.built_in
    return [PAPER, built_in.citation] if built_in else [PAPER]


def _data_text(layout: Layout) -> str:
    benchmark, labels = layout.benchmark, layout.sample.labels
    name = benchmark.title
    part = "" if layout.scored.all() else f" of the {len(benchmark):,}"
    sentences = [
        f"Predictions were scored on {len(labels):,}{part} images of {name}, {labels.sum():,} malignant."
    ]
    clusters = len(np.unique(layout.sample.patients))
    if benchmark.whole:
        sentences.append(
            "These are the test images of the model's own splits, each of which was scored as a fold. An "
            "image that several splits test was taken as one cluster, as was a known patient, which gave "
            f"{clusters:,} clusters."
        )
    elif benchmark.built_in and not benchmark.has_patients:
        copies = count(len(labels) - clusters, "known near-duplicate")
        sentences.append(
            f"{benchmark.built_in.source} names no patients, so images were taken as independent, but for "
            f"{copies}."
        )
    elif clusters < len(labels):
        sentences.append(
            f"Each patient's images were taken as one cluster, which gave {clusters:,} clusters."
        )
    else:
        sentences.append("The images were taken as independent, as none is marked as sharing a patient.")
    return " ".join(
        [*sentences, measure_text(benchmark.contrast), found_text(layout.contrast_methods)]
    ).strip()


def _gaps_text(layout: Layout) -> str:
    kinds = {plan.kind for plan in layout.plan.gaps.values()}
    if not kinds:
        return ""
    sentences = ["A gap's interval is Zou and Donner's MOVER, and its test is two-sided."]
    factors = (grouping.factor for grouping in layout.groupings)
    if primary := [f.name.lower() for f in factors if f.is_primary and f.key in layout.plan.gaps]:
        adjusted = ", and each family was Holm-adjusted" if len(primary) > 1 else ""
        sentences.append(
            f"The gaps by {either(primary, 'and')} form two primary families, in sensitivity and in "
            f"AUC{adjusted}. Those in specificity are secondary, and all others are exploratory."
        )
    if "equal_mix" in kinds:
        sentences.append(
            "A gap at equal diagnosis mix keeps the diagnoses that both groups hold, weighted to their "
            "pooled shares."
        )
    return " ".join(sentences)
