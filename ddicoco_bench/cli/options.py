"""Options that several commands share."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    import pandas as pd

Command = TypeVar("Command", bound=Callable[..., Any])

# Paths are checked by the work itself: a missing file is bad input (exit 1), not wrong usage (exit 2).
PATH = click.Path(path_type=Path)
TRACK = click.Choice(["ood", "finetune"], case_sensitive=False)

annotations_option = click.option(
    "--annotations", type=PATH, help="A local copy of DDI-CoCo.xlsx [env: DDICOCO_ANNOTATIONS]."
)
images_option = click.option(
    "--images", type=PATH, help="The zip or folder of the benchmark's images [env: DDICOCO_IMAGES, for DDI]."
)
force_option = click.option(
    "--force", is_flag=True, help="Let an output replace an unrelated file. Inputs are never replaced."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
precision_option = click.option(
    "--precision",
    type=click.Choice(["auto", "bf16", "fp32"]),
    default="auto",
    help="[default: bf16 where native]",
)
root_option = click.option(
    "--root", type=PATH, default=".", help="The clone that holds submissions/ [default: here]."
)
table_option = click.option("--out", type=PATH, help="The CSV to write [default: standard output].")


def write_table(table: "pd.DataFrame", out: Path | None) -> None:
    """Send a table where `table_option` says."""
    from ddicoco_bench.files.writing import csv_text, write_csv

    if out is None:
        click.echo(csv_text(table), nl=False)
    else:
        write_csv(out, table)
        click.echo(f"Wrote {len(table):,} rows to {out}.", err=True)


def command_line(*arguments: object) -> str:
    """A command to suggest, quoted for a shell."""
    return shlex.join(["ddicoco-bench", *map(str, arguments)])


def benchmark_options(command: Command) -> Command:
    """`--benchmark` and `--annotations`, for `load_benchmark(benchmark, annotations=annotations)`."""
    help_text = "A folder with manifest.csv, in place of DDI-CoCo."
    return click.option("--benchmark", type=PATH, help=help_text)(annotations_option(command))


def _pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in given):
        raise click.BadParameter("write it as COLUMN=VALUE")
    return {column: value for column, _, value in (pair.partition("=") for pair in given)}


def column_options(command: Command) -> Command:
    """How to read a predictions file: `id_column`, `score_column` and `where`."""
    for option in (
        click.option(
            "--where", multiple=True, metavar="COLUMN=VALUE", callback=_pairs, help="Use only such rows."
        ),
        click.option(
            "--malignant", default="", metavar="A,B,C", help="The class columns that are malignant."
        ),
        click.option("--score-column", help="The column of scores, if it cannot be told."),
        click.option("--id-column", help="The column of image ids, if it cannot be told."),
    ):
        command = option(command)
    return command


def scoring_options(command: Command) -> Command:
    """The keyword arguments that `score` and `compare` share."""
    track = click.option(
        "--track", type=TRACK, help="[default: finetune with a held_out_fold column, else ood]"
    )
    missing = click.option("--allow-missing", is_flag=True, help="Score what is there, marked as incomplete.")
    threshold = click.option(
        "--threshold", type=float, help="Malignant at or above this score [default: 90% sensitivity]."
    )
    by = click.option(
        "--by",
        multiple=True,
        metavar="COLUMN",
        help="Also group by a manifest column, polarity or delta_e. age:40,60 sets bands. May be repeated.",
    )
    cross = click.option("--cross", is_flag=True, help="Split each --by group by contrast and by skin tone.")
    return threshold(by(cross(track(missing(column_options(benchmark_options(command)))))))
