from pathlib import Path
from typing import Any

import click

from ddicoco_bench.cli.options import PATH, images_option, reading_options, require_option, scoring_options
from ddicoco_bench.cli.results import Output, output_options


@click.command("score")
@click.argument("predictions", nargs=-1, required=True)
@click.option("--name", help="The model's name in the report [default: from the file].")
@require_option
@click.option(
    "--mistakes", type=PATH, help="Also write a CSV of the missed cancers and false alarms, worst first."
)
@click.option("--sheet", type=PATH, help="Also write a PNG of the worst of them. It holds the photographs.")
@images_option
@output_options
@scoring_options
@reading_options()
def command(
    predictions: tuple[str, ...],
    mistakes: Path | None,
    sheet: Path | None,
    images: Path | None,
    **options: Any,
) -> None:
    """Grade predictions by contrast and skin tone.

    PREDICTIONS are tables with image_id and score, a folder of them, or - for standard input. Several
    files, or a seed column, are several runs of one model.
    """
    from ddicoco_bench.api import score
    from ddicoco_bench.files.outputs import Kind, check_outputs
    from ddicoco_bench.files.writing import write_csv

    if images and not sheet:
        raise click.UsageError("--images would have no effect: they are for --sheet.")
    named = [path.resolve() for path in (mistakes, sheet, options["report"]) if path]
    if len(set(named)) < len(named):
        raise click.UsageError("Give each output its own file.")
    output = Output(options)
    result = score(predictions, **options)
    check_outputs(
        [(mistakes, Kind.with_header("list of mistakes", "mistake,image_id,.*"))],
        result.inputs(),
        force=output.force,
    )
    if sheet:
        from ddicoco_bench.running import draw_mistakes

        draw_mistakes(result, sheet, images=images, force=output.force)
    if mistakes:
        write_csv(mistakes, result.mistakes_frame())
    output.show(result)
