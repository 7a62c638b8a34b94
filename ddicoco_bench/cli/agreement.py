from pathlib import Path

import click

from ddicoco_bench.cli.options import PATH, force_option, json_option


@click.command("agreement")
@click.argument("a")
@click.argument("b")
@click.option("--figure", type=PATH, help="Also draw the figure, as .svg, .pdf or .png.")
@force_option
@json_option
def command(a: str, b: str, figure: Path | None, force: bool, as_json: bool) -> None:
    """Measure how well two contrast labellings agree.

    A and B are files from `contrast` or from `label`.
    """
    from ddicoco_bench.api import agreement
    from ddicoco_bench.reporting.agreement import write_agreement_figure

    result = agreement(a, b)
    if figure:
        write_agreement_figure(result, figure, force=force)
    click.echo(result.to_json() if as_json else result)
