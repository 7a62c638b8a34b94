from typing import Any

import click

from ddicoco_bench.cli.options import reading_options, scoring_options
from ddicoco_bench.cli.results import Output, output_options


@click.command("score")
@click.argument("predictions", nargs=-1, required=True)
@click.option("--name", help="The model's name in the report [default: from the file].")
@output_options
@scoring_options
@reading_options()
def command(predictions: tuple[str, ...], **options: Any) -> None:
    """Grade predictions by contrast and skin tone.

    PREDICTIONS are tables with image_id and score, a folder of them, or - for standard input. Several
    files, or a seed column, are several runs of one model.
    """
    from ddicoco_bench.api import score

    Output(options).show(score(predictions, **options))
