"""The calls that open a benchmark's images."""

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
from ddicoco_bench.models.loading import files_of, scorers_for
from ddicoco_bench.models.mistake_sheet import write_mistake_sheet
from ddicoco_bench.models.pictures import Pictures
from ddicoco_bench.models.prediction import predict_tasks, tasks_for
from ddicoco_bench.models.responses import respond
from ddicoco_bench.models.scorer import ModelKeywords, ModelOptions
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.predictions.naming import model_name
from ddicoco_bench.reporting.intervention import Intervention
from ddicoco_bench.reporting.results import Result
from ddicoco_bench.scoring.options import ScoringKeywords, ScoringOptions


class InterventionKeywords(ModelKeywords, ScoringKeywords):
    """How to run the model, and how to score it."""


def predict(
    model: object,
    *,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    images: object = None,
    **keywords: Unpack[ModelKeywords],
) -> pd.DataFrame:
    """Run a model over a benchmark's images, and return what `score` takes.

    The model is a training folder or checkpoint; a timm, `hf-hub:` or `transformers` model, by name or as
    an object; any torch module; a callable; or `"FILE.py:NAME"`. A callable takes a list of upright RGB
    Pillow images, and returns for each a score, a value for each class, or None. All but the callable need
    the `train` extra. `images` is a folder, a zip or the prepared dataset. After a failure, the same call
    goes on where it stopped.

    >>> darkness = lambda images: [-image.convert("L").getextrema()[0] for image in images]
    >>> len(predict(darkness, benchmark="ddicoco-demo"))
    480
    """
    loaded, options = load_benchmark(benchmark, annotations=annotations), ModelOptions(**keywords)
    pictures = Pictures(loaded, images)
    return predict_tasks(
        tasks_for(scorers_for(model, options), loaded, pictures), pictures, options, shared=False
    )


def intervene(
    model: object,
    *,
    benchmark: BenchmarkSource = None,
    masks: PathLike | None = None,
    annotations: PathLike | None = None,
    images: object = None,
    preview: PathLike | None = None,
    force: bool = False,
    **keywords: Unpack[InterventionKeywords],
) -> Intervention:
    """Change the contrast of each lesion, and measure how the model responds.

    The model and its options are as for `predict`. Without `masks`, the lesions are found.

    >>> darkness = lambda images: [-image.convert("L").getpixel((48, 48)) for image in images]
    >>> result = intervene(darkness, benchmark="ddicoco-demo", masks="ddicoco-demo/masks")
    >>> result.edits["fade=0.75"].contrast.value < result.contrast.value
    True
    """
    loaded, preview = load_benchmark(benchmark, annotations=annotations), optional_path(preview, "preview")
    options, others = ScoringOptions.taken_from(keywords)
    model_options = ModelOptions(**others)
    groupings_of(loaded, options.by)  # A mistake in `by` should not wait for the model.
    pictures = Pictures(loaded, images)
    scorers = scorers_for(model, model_options)
    tasks = tasks_for(scorers, loaded, pictures)
    lesions = LesionMasks(loaded.table["image_id"].tolist(), pictures.files, optional_path(masks, "masks"))
    photographs = (file.path for own in (pictures.files, *lesions.given) for file in own)
    inputs = [*photographs, *files_of(model)]
    check_outputs([(preview, PREVIEW)], [*inputs, *loaded.files], force=force)

    rows = sorted({row for task in tasks for row in task.rows.tolist()})
    lesions.find(rows, lambda row: pictures.photograph(row, DECODED_SIDE))
    responses = respond(tasks, pictures, lesions, model_options)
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


def draw_mistakes(result: Result, path: PathLike, *, images: object = None, force: bool = False) -> None:
    """Write a PNG of the 24 worst missed cancers and the 24 worst false alarms. It holds the photographs.

    >>> draw_mistakes(score("ddicoco-demo/predictions.csv", benchmark="ddicoco-demo"), "mistakes.png")
    """
    benchmark, file = result.layout.benchmark.whole or result.layout.benchmark, Path(path).expanduser()
    pictures, mistakes = Pictures(benchmark, images), result.mistakes_frame()
    check_outputs([(file, PREVIEW)], [*result.inputs(), *(own.path for own in pictures.files)], force=force)
    rows = pd.Index(benchmark.table["image_id"]).get_indexer(pd.Index(mistakes["image_id"]))
    groups = [factor.column for factor in benchmark.factors if factor.is_primary]
    write_mistake_sheet(file, mistakes.assign(row=rows), pictures, groups)
