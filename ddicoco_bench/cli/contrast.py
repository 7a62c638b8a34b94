from pathlib import Path
from typing import Any

import click

from ddicoco_bench.cli.options import (
    PATH,
    command_line,
    device_option,
    force_option,
    table_option,
    write_table,
)


@click.command("contrast")
@click.argument("images", type=PATH)
@click.option("--masks", type=PATH, help="A folder of lesion masks, named as the images.")
@click.option("--points", type=PATH, help="A points file from `label`.")
@click.option(
    "--find",
    is_flag=True,
    help="Find the lesions of the images that have neither [default: with neither option].",
)
@click.option("--save-masks", type=PATH, metavar="FOLDER", help="Also write the found lesions as masks.")
@table_option
@device_option
@force_option
@click.option("--cut", type=float, help="Contrast above this is high [default: the median].")
@click.option(
    "--formula",
    type=click.Choice(["wcag", "released"]),
    default="wcag",
    show_default=True,
    help="released is DDI-CoCo's own, for comparison with the paper.",
)
@click.option("--preview", type=PATH, help="Also write a PNG of what was measured, the least sure first.")
@click.option(
    "--preview-id", "preview_ids", multiple=True, help="Preview this image instead. May be repeated."
)
def command(images: Path, out: Path | None, **options: Any) -> None:
    """Measure lesion-skin contrast, for a benchmark's contrast.csv.

    Each image is measured by its points, or else by its mask, or else by finding its lesion. The finder
    has been tested on almost no real dark skin.
    """
    from ddicoco_bench.labelling.measure import measure_contrast
    from ddicoco_bench.progress import tell

    table = measure_contrast(images, out=out, **options)
    failed = table[table["reason"] != ""]
    for image_id, reason in zip(failed["image_id"], failed["reason"], strict=True):
        tell(f"{image_id}: {reason}")
    methods = table["method"][table["reason"] == ""].value_counts()
    sources = ", ".join(f"{method}: {images:,}" for method, images in methods.items())
    tell(f"Measured {len(table) - len(failed):,} of {len(table):,} images ({sources or 'none'}).")
    if len(methods):
        tell(f"By the {options['formula']} formula, high is above {table['cut'].iloc[0]:.4f}.")
    if "found" in methods:
        tell("The lesion finder has been tested on almost no real dark skin. Check its work with --preview.")
    if out and len(failed):
        tell(f"To pick points for the rest:\n  {command_line('label', images, '--unmeasured', out)}")
    if out is None:
        write_table(table, None)
    else:
        tell(f"Wrote {len(table):,} rows to {out}.")
