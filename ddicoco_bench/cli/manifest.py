from pathlib import Path

import click

from ddicoco_bench.cli.options import PATH, force_option, table_option, write_table


@click.command("manifest")
@click.argument("tables", nargs=-1, required=True)
@table_option
@click.option("--images", type=PATH, help="Keep only the rows whose image is in this folder, with its path.")
@click.option("--malignant", metavar="A,B,C", help="The malignant classes, where their names do not tell.")
@click.option("--id-column", "id")
@click.option("--label-column", "label", help="Yes/no for malignant.")
@click.option("--diagnosis-column", "diagnosis")
@click.option("--patient-column", "patient")
@click.option("--skin-tone-column", "skin_tone", help="Fitzpatrick types, or any scale with the next two.")
@click.option("--lighter", metavar="A,B", help="The skin tones of the lighter group, such as 1,2,3.")
@click.option("--darker", metavar="A,B", help="Those of the darker group. The rest are in the middle.")
@click.option("--path-column", "path")
@force_option
def command(
    tables: tuple[str, ...],
    out: Path | None,
    images: Path | None,
    malignant: str | None,
    lighter: str | None,
    darker: str | None,
    force: bool,
    **columns: str,
) -> None:
    """Turn a data set's own table into a manifest.csv.

    PAD-UFES-20, Fitzpatrick17k, HAM10000, MILK10k and ISIC's tables are known by their columns. Several
    TABLES are joined by id, or by a column that they share.
    """
    from ddicoco_bench.benchmark.conversion import MANIFEST, convert, with_images
    from ddicoco_bench.benchmark.vocabulary import listed_names
    from ddicoco_bench.files.outputs import check_outputs
    from ddicoco_bench.progress import tell

    check_outputs([(out, MANIFEST)], tables, force=force)
    conversion = convert(tables, columns, malignant, (listed_names(lighter), listed_names(darker)))
    if images:
        conversion = with_images(conversion, images, out.parent if out else Path())
    tell("\n".join(conversion.account))
    write_table(conversion.manifest, out)
