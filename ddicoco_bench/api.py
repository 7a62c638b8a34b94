"""The calls that join reading, statistics and words."""

from collections.abc import Mapping, Sequence
from typing import Any

from ddicoco_bench.benchmark.loading import BenchmarkSource, load_benchmark
from ddicoco_bench.files.paths import PathLike
from ddicoco_bench.files.reading import TableSource
from ddicoco_bench.labelling.agreement import measure_agreement
from ddicoco_bench.predictions.runs import read_predictions
from ddicoco_bench.predictions.sources import PredictionSource
from ddicoco_bench.reporting.agreement import Agreement
from ddicoco_bench.reporting.results import Comparison, Result
from ddicoco_bench.scoring.comparison import differences, shared_layout
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.scorer import grade


def score(
    predictions: PredictionSource,
    *,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    track: str | None = None,
    threshold: float | None = None,
    by: str | Sequence[str] = (),
    cross: bool = False,
    allow_missing: bool = False,
    id_column: str | None = None,
    score_column: str | None = None,
    malignant: str | Sequence[str | int] = (),
    where: Mapping[str, str] | None = None,
) -> Result:
    """Grade a file, a folder of runs, a DataFrame or a list of these, by contrast and skin tone.

    The options are those of `ddicoco-bench score`. Raises `InputError`, listing every fault of the input.
    """
    read = read_predictions(
        predictions,
        load_benchmark(benchmark, annotations=annotations),
        track=track,
        allow_missing=allow_missing,
        id_column=id_column,
        score_column=score_column,
        malignant=malignant,
        where=where,
    )
    return Result(**vars(grade(read, threshold, by, cross)))


def compare(
    a: PredictionSource,
    b: PredictionSource,
    *,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    threshold: float | None = None,
    by: str | Sequence[str] = (),
    cross: bool = False,
    **reading: Any,
) -> Comparison:
    """Paired differences, A minus B, in each group's AUC and in each gap.

    Each model is what `score` takes, and `reading` are its options `track`, `allow_missing`, `id_column`,
    `score_column` and `where`. If either model was fine-tuned, both are scored fold by fold.
    """
    loaded = load_benchmark(benchmark, annotations=annotations)
    models = [read_predictions(source, loaded, **reading) for source in (a, b)]
    layout = shared_layout(models, by, cross)
    return Comparison(**vars(differences(*(ScoredModel(model, layout, threshold) for model in models))))


def agreement(a: TableSource, b: TableSource) -> Agreement:
    """Compare two contrast tables, or two points files, on the images that both measured."""
    return Agreement(**vars(measure_agreement(a, b)))
