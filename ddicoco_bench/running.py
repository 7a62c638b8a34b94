"""The calls that run a model over a benchmark's images."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from ddicoco_bench.benchmark.grouping import groupings_of
from ddicoco_bench.benchmark.loading import BenchmarkSource, load_benchmark
from ddicoco_bench.contrast.finder.finding import DECODED_SIDE
from ddicoco_bench.contrast.lesion_masks import LesionMasks
from ddicoco_bench.contrast.preview import PREVIEW
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.outputs import check_outputs
from ddicoco_bench.files.paths import PathLike, optional_path
from ddicoco_bench.models.edit_sheet import write_edit_sheet
from ddicoco_bench.models.loading import scorers_for
from ddicoco_bench.models.pictures import Pictures
from ddicoco_bench.models.prediction import predict_tasks, tasks_for
from ddicoco_bench.models.responses import respond
from ddicoco_bench.models.scorer import ModelOptions
from ddicoco_bench.predictions.models import model_name
from ddicoco_bench.predictions.runs import Predictions
from ddicoco_bench.reporting.intervention import Intervention
from ddicoco_bench.reporting.results import Result
from ddicoco_bench.scoring.options import ScoringKeywords, ScoringOptions


def predict(
    model: object,
    *,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    images: object = None,
    batch_size: int = 32,
    precision: str = "auto",
    image_size: int | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    processor: object = None,
    malignant: str | Sequence[int | str] | None = None,
) -> pd.DataFrame:
    """Run a model over a benchmark's images, and return what `score` takes.

    The model is a training folder or checkpoint; a timm, `hf-hub:` or `transformers` model, by name or as
    an object; any torch module; or a callable, which takes a list of upright RGB Pillow images and returns
    one score an image. All but the callable need the `train` extra. `images` is a folder, a zip or the
    prepared dataset.

    >>> darkness = lambda images: [-image.convert("L").getextrema()[0] for image in images]
    >>> len(predict(darkness, benchmark="ddicoco-demo"))
    480
    """
    loaded = load_benchmark(benchmark, annotations=annotations)
    pictures = Pictures(loaded, images)
    scorers = scorers_for(model, ModelOptions(precision, image_size, mean, std, processor, malignant))
    return predict_tasks(tasks_for(scorers, loaded, pictures), pictures, batch_size)


def intervene(
    model: object,
    *,
    benchmark: BenchmarkSource = None,
    masks: PathLike | None = None,
    annotations: PathLike | None = None,
    images: object = None,
    preview: PathLike | None = None,
    force: bool = False,
    batch_size: int = 32,
    precision: str = "auto",
    image_size: int | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    processor: object = None,
    malignant: str | Sequence[int | str] | None = None,
    **scoring: Unpack[ScoringKeywords],
) -> Intervention:
    """Change the contrast of each lesion, and measure how the model responds.

    The model and its options are as for `predict`. Without `masks`, the lesions are found.

    >>> darkness = lambda images: [-image.convert("L").getpixel((48, 48)) for image in images]
    >>> result = intervene(darkness, benchmark="ddicoco-demo", masks="ddicoco-demo/masks")
    >>> result.edits["fade=0.75"].contrast.value < result.contrast.value
    True
    """
    loaded, preview = load_benchmark(benchmark, annotations=annotations), optional_path(preview, "preview")
    options = ScoringOptions(**scoring)
    groupings_of(loaded, options.by)  # A mistake in `by` should not wait for the model.
    pictures = Pictures(loaded, images)
    scorers = scorers_for(model, ModelOptions(precision, image_size, mean, std, processor, malignant))
    tasks = tasks_for(scorers, loaded, pictures)
    lesions = LesionMasks(loaded.table["image_id"].tolist(), pictures.files, optional_path(masks, "masks"))
    photographs = (file.path for own in (pictures.files, *lesions.given) for file in own)
    inputs = [*photographs, *(Path(scorer.name) for scorer in scorers)]
    check_outputs([(preview, PREVIEW)], [*inputs, *loaded.files], force=force)

    rows = sorted({row for task in tasks for row in task.rows.tolist()})
    lesions.find(rows, lambda row: pictures.photograph(row, DECODED_SIDE))
    responses = respond(tasks, pictures, lesions, batch_size)
    if not (scored := responses.scored).any():
        raise InputError(f"No image could be edited: {some(sorted(set(responses.reasons.values())))}.")
    name = model_name([model]) if Path(scorers[0].name).exists() else scorers[0].name
    unedited = Predictions(
        tasks[0].benchmark, tasks[0].track, scored, responses.scores[0][:, scored], (), name
    )
    if preview:
        write_edit_sheet(preview, responses.reached[0], pictures, lesions)
    return Intervention.of(
        responses, Result.of(unedited, options), found_masks=lesions.has_used_found, files=inputs
    )
