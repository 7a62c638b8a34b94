from typing import Any

import click

from ddicoco_bench.cli.options import PATH, benchmark_options, by_option, model_options, threshold_options
from ddicoco_bench.cli.results import Output, output_options


@click.command("intervene")
@click.argument("model")
@click.option("--masks", type=PATH, help="A folder of lesion masks [default: find the lesions].")
@click.option("--preview", type=PATH, help="Also write a PNG of some photographs in every edit.")
@output_options
@threshold_options
@by_option
@model_options
@benchmark_options
def command(model: str, **options: Any) -> None:
    """Fade each lesion, and see how the model responds.

    MODEL is anything that `predict` takes. The edited images stay in memory.
    """
    from ddicoco_bench.running import intervene

    output = Output(options)
    output.check_early()
    output.show(intervene(model, force=output.force, **options))
