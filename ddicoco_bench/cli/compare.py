from typing import Any

import click

from ddicoco_bench.cli.options import PER_MODEL, reading_options, require_option, scoring_options
from ddicoco_bench.cli.results import Output, output_options


@click.command("compare")
@click.argument("a")
@click.argument("b")
@require_option
@output_options
@scoring_options
@reading_options(models=2)
def command(a: str, b: str, **options: Any) -> None:
    """Test whether two models differ, in AUC and in their gaps.

    A and B are each a predictions file or a folder of runs. Differences are A minus B. An option that says
    how to read them may be given twice, for A and then for B: --where model=a --where model=b.
    """
    from ddicoco_bench.api import compare
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.predictions.runs import read_predictions

    output, allow_missing = Output(options), options.pop("allow_missing")
    benchmark = load_benchmark(options.pop("benchmark"), annotations=options.pop("annotations"))
    pairs = {name: options.pop(name) for name in PER_MODEL}
    pairs["validation"] = options.pop("validation") or (None, None)
    if len(pairs["validation"]) != 2:
        raise click.UsageError("Give --validation twice: for A, and then for B.")
    first, second = (
        read_predictions(source, benchmark, allow_missing=allow_missing, **{n: pairs[n][side] for n in pairs})
        for side, source in enumerate((a, b))
    )
    output.show(compare(first, second, benchmark=benchmark, **options))
