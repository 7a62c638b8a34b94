from pathlib import Path

import click

from ddicoco_bench.cli.options import PATH, benchmark_options, images_option


@click.command("prepare")
@click.argument("source", type=PATH, required=False)
@click.option("--out", type=PATH, help="The folder to write [default: the benchmark's name].")
@images_option
@benchmark_options
def command(
    source: Path | None,
    out: Path | None,
    images: Path | None,
    benchmark: Path | None,
    annotations: Path | None,
) -> None:
    """Make a Hugging Face dataset of a benchmark.

    SOURCE is your copy of DDI: the downloaded zip or its folder. MILK10k needs none. Nothing is uploaded.
    """
    from ddicoco_bench.dataset.preparing import prepare

    folder = prepare(source or images, out, benchmark=benchmark, annotations=annotations)
    click.echo(f"Wrote {folder}. Open it with datasets.load_dataset({str(folder)!r}).", err=True)
