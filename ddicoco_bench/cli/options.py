"""Options that several commands share."""

import os
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ddicoco_bench.errors import count

if TYPE_CHECKING:
    import pandas as pd

type Command = Callable[..., Any]

# Paths are checked by the work itself: a missing file is bad input (exit 1), not wrong usage (exit 2).
PATH = click.Path(path_type=Path)
TRACK = click.Choice(["ood", "finetune"], case_sensitive=False)
UNANSWERED = click.Choice(["malignant", "benign"], case_sensitive=False)
PER_MODEL = ("track", "id_column", "score_column", "malignant", "where", "unanswered")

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
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu"]),
    expose_value=False,
    callback=lambda _context, _option, device: device and os.environ.update(DDICOCO_DEVICE=device),
    help="cpu keeps the model off the GPU [env: DDICOCO_DEVICE].",
)
_threshold_option = click.option("--threshold", type=float, help="Malignant at or above this score.")
_target_option = click.option(
    "--target",
    metavar="METRIC=X",
    help="What to fit the threshold for, such as specificity=0.8 [default: sensitivity=0.9].",
)
require_option = click.option(
    "--require",
    multiple=True,
    metavar="'KEY>=X'",
    help="Exit with 1 unless the interval meets this, such as 'sensitivity/all>=0.85'. May be repeated.",
)
by_option = click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Also group by a manifest column, polarity or delta_e. age:40,60 sets bands. May be repeated.",
)
root_option = click.option(
    "--root", type=PATH, default=".", help="The clone that holds submissions/ [default: here]."
)
table_option = click.option("--out", type=PATH, help="The CSV to write [default: standard output].")


def write_table(table: pd.DataFrame, out: Path | None) -> None:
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
    help_text = "milk10k, or a folder with manifest.csv [default: DDI-CoCo]."
    return click.option("--benchmark", type=PATH, metavar="NAME|FOLDER", help=help_text)(
        annotations_option(command)
    )


def model_options(command: Command) -> Command:
    """How to run a model over the images."""
    colour = partial(click.option, type=float, nargs=3, metavar="R G B")
    options = [
        click.option("--batch-size", type=click.IntRange(1), default=32, show_default=True),
        click.option(
            "--malignant", metavar="A,B,C", help="The model's malignant classes, by name or number."
        ),
        click.option("--image-size", type=click.IntRange(1), help="For a torch module: its images' side."),
        colour("--mean", help="For a torch module: what is taken from each channel, on a scale of 0 to 1."),
        colour("--std", help="And what each is then divided by."),
        click.option(
            "--resume/--no-resume",
            default=None,
            help="Keep a stopped run's answers [default: if the model repeats them].",
        ),
        precision_option,
        device_option,
        images_option,
    ]
    return with_options(command, options)


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    """They are listed in this order."""
    for add in reversed(options):
        command = add(command)
    return command


def _for_each_model(models: int, values: Sequence[str], subject: str) -> list[Any]:
    if len(values) > models:
        raise click.UsageError(f"{subject} is given {len(values)} times, for {count(models, 'model')}.")
    return list(values) if len(values) == models else [next(iter(values), None)] * models


def _selections(models: int, given: Sequence[str]) -> list[dict[str, str]]:
    if not all("=" in pair for pair in given):
        raise click.BadParameter("write it as COLUMN=VALUE")
    values: dict[str, list[str]] = {}
    for column, _, value in (pair.partition("=") for pair in given):
        values.setdefault(column.lower(), []).append(value)
    columns = {column: _for_each_model(models, own, f"--where {column}") for column, own in values.items()}
    return [{column: own[model] for column, own in columns.items()} for model in range(models)]


def reading_options(models: int = 1, *, track: bool = True) -> Callable[[Command], Command]:
    """`PER_MODEL`, for `read_predictions`. With several models, each option has a value for each."""

    def spread(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
        is_where = option.name == "where"
        values = _selections(models, given) if is_where else _for_each_model(models, given, option.opts[0])
        return values if models > 1 else values[0]

    def decorate(command: Command) -> Command:
        option = partial(click.option, multiple=True, callback=spread)
        options = [
            option("--id-column", help="The column of image ids, if it cannot be told."),
            option("--score-column", help="The column of scores, if it cannot be told."),
            option(
                "--malignant", metavar="A,B,C", help="The malignant classes, where their names do not tell."
            ),
            option("--where", metavar="COLUMN=VALUE", help="Use only such rows."),
            option("--unanswered", type=UNANSWERED, help="What an image with no answer is taken for."),
        ]
        if track:
            tracks = click.Choice([*TRACK.choices, "splits"], case_sensitive=False)
            options.append(
                option("--track", type=tracks, help="[default: finetune with held_out_fold, else ood]")
            )
        return with_options(command, options)

    return decorate


def threshold_options(command: Command) -> Command:
    return _threshold_option(_target_option(command))


def scoring_options(command: Command) -> Command:
    """The keyword arguments that `score`, `compare` and `table` share, beside `reading_options`."""
    missing = click.option("--allow-missing", is_flag=True, help="Score what is there, marked as incomplete.")
    cross = click.option("--cross", is_flag=True, help="Split each --by group by contrast and by skin tone.")
    validation = click.option(
        "--validation",
        multiple=True,
        metavar="FILE",
        callback=lambda _context, _option, files: files or None,
        help="Fit the threshold on these labelled scores of other images. One for each file or model.",
    )
    return with_options(
        command, [threshold_options, validation, by_option, cross, missing, benchmark_options]
    )
