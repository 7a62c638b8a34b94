from pathlib import Path

import click

from ddicoco_bench.cli.options import PATH, command_line


@click.command("demo")
@click.option("--out", type=PATH, default="ddicoco-demo", show_default=True, help="The folder to write.")
def command(out: Path) -> None:
    """Draw a synthetic benchmark, fit a small model and score it."""
    from ddicoco_bench.api import score
    from ddicoco_bench.demo import write_demo

    predictions = write_demo(out)
    click.echo(score(predictions, benchmark=out))
    following = command_line("score", predictions, "--benchmark", out, "--report", "report.html")
    click.echo(f"\nEvery command takes this synthetic benchmark. Try:\n  {following}", err=True)
