from pathlib import Path
from typing import Any

import click

from ddicoco_bench.cli.options import PATH, json_option, scoring_options


@click.command("score")
@click.argument("predictions", nargs=-1, required=True)
@json_option
@click.option("--report", type=PATH, help="Also write a self-contained HTML report.")
@click.option(
    "--export", type=PATH, help="Also write figures (SVG, PDF) and tables (CSV, LaTeX) to a folder."
)
@scoring_options
def command(
    predictions: tuple[str, ...], as_json: bool, report: Path | None, export: Path | None, **options: Any
) -> None:
    """Grade predictions by contrast and skin tone.

    PREDICTIONS are tables with image_id and score, folders of them, or - for standard input. Several
    files, or a seed column, are several runs of one model.
    """
    from ddicoco_bench.api import score

    result = score(predictions, **options)
    if report or export:
        from ddicoco_bench.reporting.report import write_report

        write_report(result, report, export=export)
        click.echo(f"Wrote {' and '.join(str(path) for path in (report, export) if path)}.", err=True)
    click.echo(result.to_json() if as_json else result)
