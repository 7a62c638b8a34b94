from pathlib import Path

import click

from ddicoco_bench.cli.options import benchmark_options, force_option, table_option, write_table


@click.command("annotations")
@table_option
@force_option
@benchmark_options
def command(out: Path | None, force: bool, benchmark: Path | None, annotations: Path | None) -> None:
    """Write the benchmark's labels, groups, colours and folds."""
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.benchmark.table import ANNOTATIONS
    from ddicoco_bench.files.outputs import check_outputs
    from ddicoco_bench.progress import tell

    loaded = load_benchmark(benchmark, annotations=annotations)
    check_outputs([(out, ANNOTATIONS)], loaded.files, force=force)
    for note in loaded.notes:
        tell(note)
    write_table(loaded.public_table(), out)
