from pathlib import Path

import click

from ddicoco_bench.cli.options import PATH, benchmark_options, force_option


@click.command("reproduce")
@click.argument("runs", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, help="The folder for figures and tables [default: RUNS/reproduction].")
@force_option
@benchmark_options
def command(
    runs: tuple[Path, ...], out: Path | None, force: bool, benchmark: Path | None, annotations: Path | None
) -> None:
    """Draw the paper's tables and figures from training runs.

    RUNS are folders that `baseline` wrote, or the folder that holds them.
    """
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.reporting.reproduction import write_reproduction
    from ddicoco_bench.training.finished import read_runs

    loaded, out = load_benchmark(benchmark, annotations=annotations), out or runs[0] / "reproduction"
    click.echo(write_reproduction(*read_runs(runs, loaded), loaded, out, force=force))
    click.echo(f"\nWrote figures and tables to {out}.", err=True)
