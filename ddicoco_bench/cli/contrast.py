from pathlib import Path
from typing import Any

import click

from ddicoco_bench.cli.options import PATH, force_option, table_option, write_table


@click.command("contrast")
@click.argument("images", type=PATH)
@click.option("--masks", type=PATH, help="A folder of lesion masks, named as the images.")
@click.option("--points", type=PATH, help="A points file from `label`.")
@table_option
@force_option
@click.option("--cut", type=float, help="Contrast above this is high [default: the median].")
@click.option(
    "--formula",
    type=click.Choice(["wcag", "released"]),
    default="wcag",
    show_default=True,
    help="released is DDI-CoCo's own, for comparison with the paper.",
)
@click.option(
    "--preview", type=PATH, help="Also write a PNG of what was measured, across the contrast range."
)
@click.option(
    "--preview-id", "preview_ids", multiple=True, help="Preview this image instead. May be repeated."
)
def command(images: Path, out: Path | None, **options: Any) -> None:
    """Measure lesion-skin contrast, for a benchmark's contrast.csv."""
    from ddicoco_bench.labelling.measure import measure_contrast
    from ddicoco_bench.progress import tell

    if (options["masks"] is None) == (options["points"] is None):
        raise click.UsageError("Give --masks or --points, and not both.")
    table = measure_contrast(images, out=out, **options)
    failed = table[table["reason"] != ""]
    for image_id, reason in zip(failed["image_id"], failed["reason"], strict=True):
        tell(f"{image_id}: {reason}")
    measured = f"Measured {len(table) - len(failed):,} of {len(table):,} images"
    tell(f"{measured} by the {options['formula']} formula; high is above {table['cut'].iloc[0]:.4f}.")
    if out is None:
        write_table(table, None)
    else:
        tell(f"Wrote {len(table):,} rows to {out}.")
