from pathlib import Path

import click

from ddicoco_bench.cli.options import PATH, benchmark_options, root_option
from ddicoco_bench.errors import InputError, printable


@click.command("check-submission")
@click.argument("folder", type=PATH, required=False)
@click.option("--base", default="main", show_default=True, help="The commit that the pull request goes into.")
@click.option("--head", default="HEAD", show_default=True, help="The pull request's commit.")
@root_option
@benchmark_options
def command(
    folder: Path | None, base: str, head: str, root: Path, benchmark: Path | None, annotations: Path | None
) -> None:
    """Check an entry's FOLDER, or the commits of a pull request.

    The entry says which benchmark it is for. Prints its scores, or its faults, as Markdown.
    """
    from ddicoco_bench.leaderboard.benchmarks import Benchmarks
    from ddicoco_bench.leaderboard.entry import check_name, entries_beside, read_submission
    from ddicoco_bench.leaderboard.pull_request import check_pull_request
    from ddicoco_bench.reporting.results import Result
    from ddicoco_bench.reporting.templating import render

    benchmarks = Benchmarks(benchmark, annotations)
    template = ("ddicoco_bench.leaderboard", "summary.md")
    try:
        if folder:
            entry = read_submission(folder, benchmarks)
            check_name(entry.metadata, entries_beside(folder))
        else:
            entry = check_pull_request(root, base, head, benchmarks)
    except InputError as error:
        click.echo(render(*template, faults=printable(error)))
        raise InputError("The submission failed its check.") from error
    click.echo(render(*template, faults=None, entry=entry, result=Result.of(entry.predictions)))
