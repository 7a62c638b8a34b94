"""The calls that join reading, statistics and words."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from ddicoco_bench.benchmark.loading import BenchmarkSource, load_benchmark
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.paths import PathLike
from ddicoco_bench.files.reading import TableSource
from ddicoco_bench.predictions.models import by_name, model_name, split_table
from ddicoco_bench.predictions.runs import Predictions, open_predictions, read_predictions, select_rows
from ddicoco_bench.predictions.sources import PredictionSource, as_list
from ddicoco_bench.reporting.agreement import Agreement
from ddicoco_bench.reporting.results import Comparison, ModelTable, Result, tabulate
from ddicoco_bench.scoring.comparison import differences, shared_layout
from ddicoco_bench.scoring.model import ScoredModel
from ddicoco_bench.scoring.scorer import grade

Model = PredictionSource | Result | Predictions


class Reading(TypedDict, total=False):
    """The options of `score` that say how predictions are read."""

    track: str | None
    allow_missing: bool
    id_column: str | None
    score_column: str | None
    malignant: str | Sequence[str | int]
    where: Mapping[str, str] | None


def score(
    predictions: PredictionSource,
    *,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    name: str | None = None,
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
    """Grade one model by contrast and skin tone.

    `predictions` is a file, a folder of runs, a DataFrame, a Series indexed by image id, a dict of
    columns, or a list of these with one for each run. `benchmark` is `"milk10k"`, a folder or a DataFrame,
    and DDI-CoCo by default. The other options are those of the command.

    >>> result = score("ddicoco-demo/predictions.csv", benchmark="ddicoco-demo")
    >>> result.groups["all"].n
    480
    >>> result.gaps["contrast"].is_shown
    True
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
    return Result(**vars(grade(replace(read, name=str(name or read.name)), threshold, by, cross)))


def compare(
    a: Model,
    b: Model,
    *,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    threshold: float | None = None,
    by: str | Sequence[str] = (),
    cross: bool = False,
    **reading: Unpack[Reading],
) -> Comparison:
    """Paired differences, A minus B, in each group's AUC and in each gap.

    Each model is what `score` takes, or what it returns. Score them first to read each with its own
    options. If either model was fine-tuned, both are scored fold by fold.

    >>> predictions = pd.read_csv("ddicoco-demo/predictions.csv")
    >>> compare(predictions, predictions.round(1), benchmark="ddicoco-demo").groups["all"].n
    480
    """
    loaded = _benchmark_of([a, b], benchmark, annotations)
    read = [_read(model, loaded, reading) for model in (a, b)]
    layout = shared_layout(read, by or _grouped_by([a, b]), cross)
    first, second = (
        ScoredModel(predictions, layout, _threshold(model, threshold))
        for predictions, model in zip(read, (a, b), strict=True)
    )
    return Comparison(**vars(differences(first, second)))


def table(
    models: Mapping[str, Model] | Sequence[Model] | TableSource,
    *,
    split: str | None = None,
    reference: str | None = None,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    threshold: float | None = None,
    by: str | Sequence[str] = (),
    cross: bool = False,
    **reading: Unpack[Reading],
) -> ModelTable:
    """Many models side by side, with each one's paired differences from the first, or from `reference`.

    `models` maps names to what `score` takes or returns. It may also be a list, named by its files, or one
    long table whose column `split` names each row's model.

    >>> predictions = pd.read_csv("ddicoco-demo/predictions.csv")
    >>> models = table({"exact": predictions, "rounded": predictions.round(0)}, benchmark="ddicoco-demo")
    >>> models.standings["rounded"].rank
    2
    >>> latex = models.to_latex()
    """
    named = by_name(_named_models(models, split, reading))
    loaded = _benchmark_of(list(named.values()), benchmark, annotations)
    read, faults = [], []
    for name, model in named.items():
        try:
            read.append(replace(_read(model, loaded, reading), name=name))
        except InputError as error:
            faults.append(f"{name}: {error}")
    if faults:
        raise InputError("\n\n".join(faults))
    thresholds = [_threshold(model, threshold) for model in named.values()]
    return tabulate(read, reference, thresholds, by or _grouped_by(list(named.values())), cross)


def agreement(a: TableSource, b: TableSource) -> Agreement:
    """Compare two contrast tables, or two points files, on the images that both measured.

    >>> measured = measure_contrast("ddicoco-demo/images", masks="ddicoco-demo/masks")
    >>> agreement(measured, "ddicoco-demo/contrast.csv").icc.value > 0.99
    True
    """
    return Agreement.of(a, b)


def _named_models(models: Any, split: str | None, reading: Reading) -> list[tuple[str, object]]:
    if split is not None:
        sources = as_list(models)
        if len(sources) != 1:
            raise InputError("--split takes one long table.")
        long = open_predictions(sources[0], split, reading.get("id_column"), reading.get("score_column"))
        # Splitting by a column takes it away, so a selection on that column comes first.
        where = dict(reading.get("where") or {})
        own = {name: where.pop(name) for name in list(where) if long.find(name) == long.find(split)}
        reading["where"] = where
        return split_table(select_rows(long, own), split)
    if isinstance(models, Mapping):
        return [(str(name), model) for name, model in models.items()]
    return [(_name_of(model, number), model) for number, model in enumerate(as_list(models), 1)]


def _name_of(model: object, number: int) -> str:
    if isinstance(model, Result):
        return model.name
    return model_name([model]) if isinstance(model, str | os.PathLike) else f"Model {number}"


def _benchmark_of(
    models: Sequence[object], source: BenchmarkSource, annotations: PathLike | None
) -> Benchmark:
    """The one that was asked for, or else that of the results."""
    own = [model.model.layout.benchmark for model in models if isinstance(model, Result)]
    benchmark = own[0] if own and source is None else load_benchmark(source, annotations=annotations)
    if any(other is not benchmark and not other.table.equals(benchmark.table) for other in own):
        raise InputError("These results are not all on one benchmark, so they cannot be set side by side.")
    return benchmark


def _read(model: Any, benchmark: Benchmark, reading: Reading) -> Predictions:
    if isinstance(model, Result):
        return model.model.predictions
    return model if isinstance(model, Predictions) else read_predictions(model, benchmark, **reading)


def _threshold(model: object, given: float | None) -> float | None:
    """A result keeps the threshold that it was scored at."""
    if given is None and isinstance(model, Result) and model.threshold.rule == "given":
        return model.threshold.values[0]
    return given


def _grouped_by(models: Sequence[object]) -> list[str]:
    return [request for model in models if isinstance(model, Result) for request in model.model.layout.by]
