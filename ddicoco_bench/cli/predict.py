from pathlib import Path
from typing import Any

import click

from ddicoco_bench.cli.options import (
    PATH,
    benchmark_options,
    force_option,
    images_option,
    precision_option,
    table_option,
    write_table,
)


@click.command("predict")
@click.argument("checkpoint", type=PATH)
@table_option
@force_option
@click.option("--batch-size", type=click.IntRange(1), default=32, show_default=True)
@precision_option
@images_option
@benchmark_options
def command(checkpoint: Path, out: Path | None, force: bool, **options: Any) -> None:
    """Write a trained model's predictions.

    CHECKPOINT is a model.safetensors from `baseline`. A fine-tuned one scores only its held-out fold.
    """
    from ddicoco_bench.benchmark.images import locate_images
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.extras import require_train_extra
    from ddicoco_bench.files.outputs import check_outputs
    from ddicoco_bench.predictions.runs import PREDICTIONS

    require_train_extra()
    benchmark = load_benchmark(options.pop("benchmark"), annotations=options.pop("annotations"))
    images = (file.path for file in locate_images(benchmark, options["images"]) if file)
    models = checkpoint.rglob("*.safetensors") if checkpoint.is_dir() else [checkpoint]
    check_outputs([(out, PREDICTIONS)], [*models, *benchmark.files, *images], force=force)

    from ddicoco_bench.api import predict
    from ddicoco_bench.training import hardware

    table = predict(checkpoint, benchmark=benchmark, **options)
    if hardware.processes().is_main_process:
        write_table(table, out)
