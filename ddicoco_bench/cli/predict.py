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

    MODEL is a folder or a checkpoint from `baseline`, a timm or hf-hub: name, or a transformers model. A
    fine-tuned model scores only its held-out fold.
    """
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.files.outputs import check_outputs
    from ddicoco_bench.models.loading import checkpoints_in
    from ddicoco_bench.models.pictures import Pictures
    from ddicoco_bench.predictions.runs import PREDICTIONS
    from ddicoco_bench.running import predict

    benchmark = load_benchmark(options.pop("benchmark"), annotations=options.pop("annotations"))
    images = (file.path for file in Pictures(benchmark, options["images"]).files)
    check_outputs(
        [(out, PREDICTIONS)], [*checkpoints_in(Path(model)), *benchmark.files, *images], force=force
    )
    table = predict(model, benchmark=benchmark, **options)
    if os.environ.get("RANK", "0") == "0":  # The first of the processes that `accelerate launch` started.
        write_table(table, out)
