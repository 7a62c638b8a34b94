from pathlib import Path

import click

from ddicoco_bench.cli.options import benchmark_options, root_option
from ddicoco_bench.errors import InputError


@click.command("leaderboard")
@click.option("--check", is_flag=True, help="Write nothing, and fail if the board is out of date.")
@root_option
@benchmark_options
def command(check: bool, root: Path, benchmark: Path | None, annotations: Path | None) -> None:
    """Rebuild leaderboard.md from the entries' predictions, for every benchmark that has any."""
    from ddicoco_bench.leaderboard.benchmarks import Benchmarks
    from ddicoco_bench.leaderboard.board import build_board, stale_files, write_board

    try:
        files = build_board(root, Benchmarks(benchmark, annotations))
    except InputError as error:
        raise InputError(f"{error}\n\nThe board is left as it is.") from error
    if not (stale := ", ".join(stale_files(root, files))):
        click.echo("The board is up to date.", err=True)
    elif check:
        raise InputError(f"Out of date: {stale}. Run `ddicoco-bench leaderboard`.")
    else:
        write_board(root, files)
        click.echo(f"Wrote {stale}.", err=True)
