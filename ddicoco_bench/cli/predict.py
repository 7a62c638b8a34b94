import os
from pathlib import Path
from typing import Any

import click

from ddicoco_bench.cli.options import (
    benchmark_options,
    force_option,
    model_options,
    table_option,
    write_table,
)


@click.command("predict")
@click.argument("model")
@table_option
@force_option
@model_options
@benchmark_options
def command(model: str, out: Path | None, force: bool, **options: Any) -> None:
    """Write a model's predictions.

    MODEL is a folder or a checkpoint from `baseline`, a timm or hf-hub: name, a transformers model, or
    FILE.py:NAME for a function or module of your own. A fine-tuned model scores only its held-out fold.
    """
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.files.outputs import RememberedKind, check_outputs
    from ddicoco_bench.models.loading import files_of, scorers_for
    from ddicoco_bench.models.pictures import Pictures
    from ddicoco_bench.models.prediction import predict_tasks, tasks_for
    from ddicoco_bench.models.scorer import ModelOptions

    benchmark = load_benchmark(options.pop("benchmark"), annotations=options.pop("annotations"))
    pictures, how = Pictures(benchmark, options.pop("images")), ModelOptions(**options)
    kind = RememberedKind("predictions file")
    inputs = [*files_of(model), *benchmark.files, *(file.path for file in pictures.files)]
    check_outputs([(out, kind)], inputs, force=force)
    tasks = tasks_for(scorers_for(model, how), benchmark, pictures)
    table = predict_tasks(tasks, pictures, how, shared=int(os.environ.get("WORLD_SIZE", "1")) > 1)
    if os.environ.get("RANK", "0") == "0":  # The first of the processes that `accelerate launch` started.
        write_table(table, out)
        if out:
            kind.remember(out)
