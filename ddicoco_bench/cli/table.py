from pathlib import Path
from typing import Any

import click

from ddicoco_bench.cli.options import reading_options, scoring_options
from ddicoco_bench.cli.results import Output, output_options


@click.command("table")
@click.argument("models", nargs=-1, required=True, metavar="[NAME=]PREDICTIONS...")
@click.option(
    "--reference", metavar="NAME", help="The model that the others are set against [default: the first]."
)
@click.option("--split", metavar="COLUMN", help="Take the models from this column of one long file.")
@click.option("--columns", metavar="KEY,KEY", help="The table's columns, such as auc/all,auc/skin_tone_V-VI.")
@click.option(
    "--deviation", is_flag=True, help="Give those as the mean and deviation over runs, not with intervals."
)
@output_options
@scoring_options
@reading_options()
def command(models: tuple[str, ...], **options: Any) -> None:
    """Set many models side by side, for a paper.

    Each is a predictions file or a folder of runs.
    """
    from ddicoco_bench.api import table
    from ddicoco_bench.predictions.naming import by_name, model_name

    def named(argument: str) -> tuple[str, str]:
        """A name may hold `=`, as in `lr=0.1=runs/a`, and so may a path."""
        cuts = (
            [] if Path(argument).exists() else [at for at, sign in enumerate(argument) if sign == "=" and at]
        )
        if not cuts:
            return model_name([argument]), argument
        cut = next((at for at in cuts if Path(argument[at + 1 :]).expanduser().exists()), cuts[0])
        if not argument[cut + 1 :]:
            raise click.UsageError(f"{argument} names no file.")
        return argument[:cut], argument[cut + 1 :]

    given: Any = models if options["split"] else by_name(list(map(named, models)))
    Output(options).show(table(given, **options))
