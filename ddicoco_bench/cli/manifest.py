from pathlib import Path

import click

from ddicoco_bench.cli.options import PATH, force_option, table_option, write_table


@click.command("manifest")
@click.argument("tables", nargs=-1, required=True)
@table_option
@click.option("--images", type=PATH, help="Keep only the rows whose image is in this folder, with its path.")
@click.option(
    "--malignant", default="", metavar="A,B,C", help="The malignant diagnoses. The rest are benign."
)
@click.option("--id-column", "id")
@click.option("--label-column", "label", help="Yes/no for malignant.")
@click.option("--diagnosis-column", "diagnosis")
@click.option("--patient-column", "patient")
@click.option("--skin-tone-column", "skin_tone", help="Fitzpatrick types.")
@click.option("--path-column", "path")
@force_option
def command(
    tables: tuple[str, ...],
    out: Path | None,
    images: Path | None,
    malignant: str,
    force: bool,
    **columns: str,
) -> None:
    """Turn a data set's own table into a manifest.csv.

    PAD-UFES-20, Fitzpatrick17k, HAM10000 and ISIC 2019 and 2020 are known by their columns. Further
    TABLES are joined to the first by id.
    """
    from ddicoco_bench.benchmark.conversion import MANIFEST, convert, with_images
    from ddicoco_bench.files.outputs import check_outputs
    from ddicoco_bench.files.table import listed
    from ddicoco_bench.progress import tell

    check_outputs([(out, MANIFEST)], tables, force=force)
    conversion = convert(tables, columns, listed(malignant))
    if images:
        conversion = with_images(conversion, images, out.parent if out else Path())
    tell("\n".join(conversion.account))
    write_table(conversion.manifest, out)
