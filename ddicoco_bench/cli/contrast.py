from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ddicoco_bench.caveats import FINDER_TESTED
from ddicoco_bench.cli.options import (
    PATH,
    command_line,
    device_option,
    force_option,
    table_option,
    write_table,
)
from ddicoco_bench.errors import SHOWN, count

if TYPE_CHECKING:
    import pandas as pd


def _number_or_median(text: str) -> float | str:
    return text if text == "median" else float(text)


@click.command("contrast", epilog=FINDER_TESTED)
@click.argument("images", type=PATH)
@click.option("--masks", type=PATH, help="A folder of lesion masks, named as the images.")
@click.option("--points", type=PATH, multiple=True, help="A points file from `label`. May be repeated.")
@click.option(
    "--find",
    is_flag=True,
    help="Find the lesions of the images that have neither [default: with neither option].",
)
@click.option("--save-masks", type=PATH, metavar="FOLDER", help="Also write the found lesions as masks.")
@table_option
@device_option
@force_option
@click.option(
    "--cut",
    type=_number_or_median,
    metavar="RATIO|median",
    help="Contrast above this is high [default: the output's own, or else the median].",
)
@click.option(
    "--formula",
    type=click.Choice(["wcag", "released"]),
    help="released is DDI-CoCo's own score [default: the output's own, or else wcag].",
)
@click.option("--preview", type=PATH, help="Also write a PNG of what was measured, the least sure first.")
@click.option(
    "--preview-id", "preview_ids", multiple=True, help="Preview this image instead. May be repeated."
)
def command(images: Path, out: Path | None, **options: Any) -> None:
    """Measure lesion-skin contrast, for a benchmark's contrast.csv.

    Each image is measured by its points, or else by its mask, or else by finding its lesion. An output that
    exists is added to: a row goes only if its photograph changed, or a source as trusted replaces it.
    """
    from ddicoco_bench.contrast.measure import measure_contrast
    from ddicoco_bench.progress import tell

    table = measure_contrast(images, out=out, **options)
    is_measured = table["reason"] == ""
    methods = table["method"][is_measured].replace("", "unstated").value_counts()
    sources = ", ".join(f"{method}: {images:,}" for method, images in methods.items())
    tell(f"Measured {is_measured.sum():,} of {len(table):,} images ({sources or 'none'}).")
    if not is_measured.all():
        tell(_reasons_text(table["reason"][~is_measured]))
    if is_measured.any():
        tell(f"By the {table['formula'].iloc[0]} formula, high is above {table['cut'].iloc[0]:.4f}.")
    if "found" in methods:
        tell(f"{FINDER_TESTED} Check its work with --preview.")
    if out and not is_measured.all():
        tell(f"To pick points for the rest:\n  {command_line('label', images, '--unmeasured', out)}")
    write_table(table, out)


def _reasons_text(reasons: pd.Series) -> str:
    counts = reasons.value_counts()
    lines = [f"{images:7,}  {reason}" for reason, images in counts.head(SHOWN).items()]
    if rest := counts.iloc[SHOWN:].sum():
        lines.append(f"{rest:7,}  other reasons")
    return "\n".join([f"No value for {count(len(reasons), 'image')}, named by the column `reason`:", *lines])
