from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ddicoco_bench.cli.options import TRACK, benchmark_options, reading_options, root_option
from ddicoco_bench.errors import printable

UNSTATED = "Not stated"


@click.command("submit")
@click.argument("predictions", nargs=-1, required=True)
@click.option("--name", required=True, help="The entry's name on the board.")
@click.option("--track", type=TRACK, required=True)
@click.option("--author", "authors", multiple=True, default=[UNSTATED], help="Give it once for each author.")
@click.option("--training-data", default=UNSTATED, help="What the model was trained on, in a sentence.")
@click.option(
    "--seen",
    "--ddi-seen",
    "ddi_seen",
    type=click.Choice(["no", "training-folds", "unknown"]),
    default="unknown",
    show_default=True,
    help="Whether the benchmark's images had any part in training, tuning or choosing the model.",
)
@click.option("--link", "links", multiple=True, help="An https:// address of code or a paper.")
@reading_options(track=False)
@root_option
@benchmark_options
def command(
    predictions: tuple[str, ...], root: Path, benchmark: Path | None, annotations: Path | None, **options: Any
) -> None:
    """Make a leaderboard entry from predictions."""
    from ddicoco_bench.files.records import validated
    from ddicoco_bench.leaderboard.benchmarks import Benchmarks
    from ddicoco_bench.leaderboard.entry import Metadata, read_as_entry
    from ddicoco_bench.leaderboard.submitting import standing_text, write_entry
    from ddicoco_bench.reporting.results import Result
    from ddicoco_bench.reporting.terminal import wrap
    from ddicoco_bench.reporting.wording import sources_text

    reading = {key: options.pop(key) for key in ("id_column", "score_column", "malignant", "where")}
    benchmarks = Benchmarks(benchmark, annotations)
    metadata = validated(Metadata, options | {"benchmark": benchmarks.asked_for}, "The entry")
    read = read_as_entry(predictions, metadata, benchmarks[metadata.benchmark], **reading)
    verdict = Result.of(read).verdict_text()
    folder = write_entry(root, metadata, read)
    click.echo(f"Wrote {printable(folder)}.\n{wrap(sources_text(read.sources, read.notes))}\n")
    click.echo(f"{verdict}\n\n{wrap(standing_text(root, folder, metadata, benchmarks))}\n")

    path, branch = folder.relative_to(root).as_posix(), f"submit-{folder.name}"
    source_of = click.get_current_context().get_parameter_source
    declared = ("authors", "training_data", "ddi_seen")
    lacking = [name for name in declared if source_of(name) is ParameterSource.DEFAULT]
    steps = [
        *([f"Complete {path}/entry.toml: {', '.join(lacking)}."] if lacking else []),
        f"git switch -c {branch}",
        f"git add {path} && git commit -m 'Submit {folder.name}'",
        "ddicoco-bench check-submission",
        f"git push -u origin {branch}, and open the address that it prints.",
    ]
    click.echo("To open the pull request, from your fork:")
    click.echo("\n".join(f"  {number}. {step}" for number, step in enumerate(steps, 1)))
