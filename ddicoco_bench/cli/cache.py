import click


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete all that can be made again offline.")
def command(clear: bool) -> None:
    """Show what the cache holds, or clear it.

    Downloads and a prepared dataset stay, since they cannot always be had again.
    """
    from ddicoco_bench.errors import printable
    from ddicoco_bench.files.cache import PARTS, cache_folder, clear_cache, part_size

    if clear:
        click.echo(f"Freed {clear_cache() / 1e6:,.1f} MB.", err=True)
    click.echo(printable(cache_folder()))
    for name, meaning in PARTS.items():
        click.echo(f"  {name:<10}{part_size(name) / 1e6:>10,.1f} MB  {meaning}")
