"""The calls that join reading, statistics and words."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from ddicoco_bench.benchmark.loading import BenchmarkSource, load_benchmark
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.benchmark.vocabulary import listed_names
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.paths import PathLike
from ddicoco_bench.files.reading import TableSource
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.predictions.naming import by_name, model_name, split_table
from ddicoco_bench.predictions.runs import read_predictions
from ddicoco_bench.predictions.sources import PredictionSource, as_list, open_predictions, select_rows
from ddicoco_bench.reporting.agreement import Agreement
from ddicoco_bench.reporting.results import Comparison, ModelTable, Result, results_together
from ddicoco_bench.scoring.columns import pick
from ddicoco_bench.scoring.options import ScoringKeywords, ScoringOptions
from ddicoco_bench.scoring.requirements import judge

Model = PredictionSource | Result | Predictions


class Keywords(ScoringKeywords, total=False):
    """With the options that say how predictions are read."""

    track: str | None
    allow_missing: bool
    unanswered: str | None
    validation: PredictionSource | None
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
    require: str | Sequence[str] = (),
    **keywords: Unpack[Keywords],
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
    options, reading = ScoringOptions.taken_from(keywords)
    read = read_predictions(predictions, load_benchmark(benchmark, annotations=annotations), **reading)
    result = Result.of(replace(read, name=str(name or read.name)), options)
    return replace(result, requirements=judge(require, result))


def compare(
    a: Model,
    b: Model,
    *,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    require: str | Sequence[str] = (),
    **keywords: Unpack[Keywords],
) -> Comparison:
    """Paired differences, A minus B, in each group's AUC and in each gap.

    Each model is what `score` takes, or what it returns. Score them first to read each with its own
    options, such as `validation`. If either model was fine-tuned, both are scored fold by fold. `require`
    applies to the differences.

    >>> predictions = pd.read_csv("ddicoco-demo/predictions.csv")
    >>> compare(predictions, predictions.round(1), benchmark="ddicoco-demo").groups["all"].n
    480
    """
    results = _scored_together({"A": a, "B": b}, benchmark, annotations, keywords, renamed=False)
    return replace(Comparison.of(*results), requirements=judge(require, *results))


def table(
    models: Mapping[str, Model] | Sequence[Model] | TableSource,
    *,
    split: str | None = None,
    reference: str | None = None,
    columns: str | Sequence[str] = (),
    deviation: bool = False,
    benchmark: BenchmarkSource = None,
    annotations: PathLike | None = None,
    **keywords: Unpack[Keywords],
) -> ModelTable:
    """Many models side by side, with each one's paired differences from the first, or from `reference`.

    `models` maps names to what `score` takes or returns. It may also be a list, named by its files, or one
    long table whose column `split` names each row's model. `validation` then takes the same form. `columns`
    picks keys of `Result.metrics`, with intervals or, with `deviation`, as the mean and deviation over runs.

    >>> predictions = pd.read_csv("ddicoco-demo/predictions.csv")
    >>> models = table({"exact": predictions, "rounded": predictions.round(0)}, benchmark="ddicoco-demo")
    >>> models.standings["rounded"].rank
    2
    >>> latex = models.to_latex()
    """
    if deviation and not (columns := listed_names(columns)):
        raise InputError("--deviation applies to --columns, so it needs them.")
    given: dict[str, Any] = dict(keywords)
    if split is not None and given.get("validation") is not None:
        given["validation"] = dict(_named_models(given["validation"], split, dict(keywords)))
    named = by_name(_named_models(models, split, given))
    results = dict(
        zip(named, _scored_together(named, benchmark, annotations, given, renamed=True), strict=True)
    )
    keys = listed_names(columns)
    picked = {name: pick(result, keys, deviation=deviation) for name, result in results.items() if keys}
    return replace(ModelTable.of(results, reference), columns=picked, shows_deviation=deviation)


def agreement(a: TableSource, b: TableSource) -> Agreement:
    """Compare two contrast tables, or two points files, on the images that both measured.

    >>> measured = measure_contrast("ddicoco-demo/images", masks="ddicoco-demo/masks")
    >>> agreement(measured, "ddicoco-demo/contrast.csv").icc.value > 0.99
    True
    """
    return Agreement.of(a, b)


def _named_models(models: Any, split: str | None, reading: dict[str, Any]) -> list[tuple[str, object]]:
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
    scored_on = (model.layout.benchmark for model in models if isinstance(model, Result))
    own = [benchmark.whole or benchmark for benchmark in scored_on]
    benchmark = own[0] if own and source is None else load_benchmark(source, annotations=annotations)
    if any(other is not benchmark and not other.table.equals(benchmark.table) for other in own):
        raise InputError("These results are not all on one benchmark, so they cannot be set side by side.")
    return benchmark


def _scored_together(
    models: Mapping[str, Any],
    source: BenchmarkSource,
    annotations: PathLike | None,
    keywords: Mapping[str, Any],
    *,
    renamed: bool,
) -> list[Result]:
    """A result keeps the options that it was scored with, unless others are given."""
    benchmark = _benchmark_of(list(models.values()), source, annotations)
    asked, reading = ScoringOptions.taken_from(keywords)
    validations = _for_each(list(models), reading.pop("validation", None))
    read, options, faults = [], [], []
    for name, model in models.items():
        options.append(model.model.options.overridden(asked) if isinstance(model, Result) else asked)
        try:
            own = _read(model, benchmark, reading | {"validation": validations.get(name)})
            read.append(replace(own, name=name) if renamed else own)
        except InputError as error:
            faults.append(f"{name}: {error}")
    if faults:
        raise InputError("\n\n".join(faults))
    return results_together(read, options)


def _for_each(names: list[str], validation: Any) -> Mapping[str, Any]:
    if validation is None:
        return {}
    by_name = (
        validation if isinstance(validation, Mapping) else dict(zip(names, as_list(validation), strict=False))
    )
    if set(by_name) != set(names) or len(as_list(validation)) > len(names):
        raise InputError(f"Each model needs its own --validation, in their order: {some(names)}.")
    return by_name


def _read(model: Any, benchmark: Benchmark, reading: dict[str, Any]) -> Predictions:
    if isinstance(model, Result) and reading["validation"] is not None:
        raise InputError("Give validation= to `score`, for a model that is scored before it is compared.")
    if isinstance(model, Result):
        return model.model.predictions
    return model if isinstance(model, Predictions) else read_predictions(model, benchmark, **reading)
